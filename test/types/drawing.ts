/* eslint-disable @typescript-eslint/no-unused-vars, @typescript-eslint/no-unused-expressions -- It is only compiled. */
import type { Id, Input, Self } from 'shardless';
import { connect } from 'shardless/client';
import { schema } from './schema.ts';

type S = typeof schema;
const client = await connect('ws://localhost:7700', { schema });

client.predict((self: Self<S, 'player'>, input: Input<S>, dt: number) => {});
client.predict((self: { x: number }) => {});
client.predict((self, input, dt) => {
  self.x += input.dx * dt;
  self.gold satisfies number;
  // @ts-expect-error The input has no such field.
  input.dz;
  // @ts-expect-error There is no such state.
  self.state = 'fly';
});
// @ts-expect-error The avatar is no wolf.
client.predict((self: Self<S, 'wolf'>) => {});
// @ts-expect-error The third argument is the time step, not a rule's context.
client.predict((self, input, ctx: { dt: number }) => {});

for (const entity of client.sample().values()) {
  entity.x satisfies number;
  if (entity.kind === 'player') entity.state satisfies 'idle' | 'walk';
  // @ts-expect-error Not every kind has it.
  entity.state;
  // @ts-expect-error No client sees a wolf's prey.
  if (entity.kind === 'wolf') entity.prey;
  // @ts-expect-error What is drawn can't be written.
  entity.x = 1;
}
client.sample().get(client.self.id)?.y satisfies number | undefined;
// @ts-expect-error A plain number is no Id.
client.sample().get(5);
// @ts-expect-error The map belongs to the client.
client.sample().clear();

client.drawn.on('enter', (entity) => {
  if (entity.kind === 'player') entity.state satisfies 'idle' | 'walk';
  // @ts-expect-error No client sees a wolf's prey.
  if (entity.kind === 'wolf') entity.prey;
}) satisfies () => void;
client.drawn.on('leave', (entity, reason) => reason satisfies 'out-of-view' | 'despawned');
client.drawn.onEvent('paid', (payload, from) => {
  payload.amount satisfies number;
  from satisfies Id;
  // @ts-expect-error The event has no such field.
  payload.gold;
}) satisfies () => void;
// @ts-expect-error Only enter and leave are timed to the drawing.
client.drawn.on('change', () => {});
// @ts-expect-error There is no such event.
client.drawn.onEvent('payed', () => {});

const untyped = await connect('ws://localhost:7700');
untyped.predict((self, input, dt) => (self.x += input.anything * dt));
untyped.sample().get(untyped.self.id)?.whatever;
untyped.drawn.on('enter', (entity) => entity.whatever);
untyped.drawn.onEvent('any', (payload) => payload.thing);
