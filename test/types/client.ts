/* eslint-disable @typescript-eslint/no-unused-vars, @typescript-eslint/no-unused-expressions -- It is only compiled. */
import type { Id } from 'shardless';
import { connect } from 'shardless/client';
import { schema } from './schema.ts';

declare const token: string;
declare const params: { colour: 'red' };
declare const to: Id;

const client = await connect('ws://localhost:7700', { schema, token, params }); // all optional
client.self; // my avatar; present, with client.entities, once connect resolves
client.entities; // ReadonlyMap<Id, entity> at client.tick, self included; updated in place
client.on('snapshot', (tick) => {}); // on() returns the function that unsubscribes
client.on('enter', (entity) => {}); // also called at once for those already in view
client.on('change', (entity, fields) => {}); // declared fields; read x and y when you draw
client.on('leave', (entity, reason) => {}); // 'out-of-view' (stealth too) | 'despawned' (logout too)
client.on('status', (status, error) => {}); // 'connected' | 'reconnecting' | 'closed'
client.onEvent('paid', (payload, fromId) => {});
client.setInput({ dx: 1, dy: 0 }); // held until changed
const { left } = await client.command('pay', { to, amount: 5 });
client.stats; // roundTripMs, bytesReceived, snapshots, fullSnapshots, lostSnapshots, transport
await client.close();

left satisfies number;
client.self.bag[0].count satisfies number;
for (const entity of client.entities.values()) {
  if (entity.kind === 'player') entity.state satisfies 'idle' | 'walk';
  // @ts-expect-error Only its owner sees a player's gold.
  if (entity.kind === 'player') entity.gold;
  // @ts-expect-error No client sees a wolf's prey.
  if (entity.kind === 'wolf') entity.prey;
}
// @ts-expect-error A client can't write state.
client.self.hp = 1;
// @ts-expect-error The input has no such field.
client.setInput({ dz: 1 });
// @ts-expect-error The payload lacks a field.
await client.command('pay', { to });
// @ts-expect-error A plain number is no Id.
await client.command('pay', { to: 5, amount: 5 });
// @ts-expect-error There is no such event.
client.onEvent('payed', () => {});
// @ts-expect-error There is no such colour.
await connect('ws://localhost:7700', { schema, params: { colour: 'green' } });
await connect('/play', { schema, signal: AbortSignal.timeout(1000) });
// @ts-expect-error It takes the signal, not its controller.
await connect('/play', { schema, signal: new AbortController() });

const untyped = await connect('ws://localhost:7700');
untyped.setInput({ anything: untyped.self.whatever });
untyped.onEvent('any', (payload) => payload.thing);
await untyped.command('any', { thing: 1 });
