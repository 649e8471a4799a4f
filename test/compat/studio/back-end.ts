// A shop. It credits a player once for an order, waits for the receipt, and prints what it saw.
import { openWorld, type BackEnd, type DeadLetter } from 'shardless/server';
import { setTimeout as sleep } from 'node:timers/promises';
import { schema, type Studio } from './schema.ts';

const [redis, name, player, amountText] = process.argv.slice(2);
const amount = Number(amountText);
const world: BackEnd<Studio> = await openWorld(schema, { redis, world: name });

const order = (): Promise<boolean> => world.send({ player }, 'credit', { amount }, { key: `order ${amount}` });
const sent = [await order(), await order()];

let stop = async (): Promise<void> => {};
const receipt = await new Promise<{ name: string; amount: number; id: string }>((resolve) => {
  stop = world.consume('shop', 'receipt', (payload, id) => payload.amount === amount && resolve({ ...payload, id }));
});
await stop();

await world.send({ player }, 'note', { text: '' });
let letters: DeadLetter[];
while ((letters = await world.deadLetters()).length === 0) await sleep(50);

await world.close();
console.log(JSON.stringify({ sent, receipt, letters }));
