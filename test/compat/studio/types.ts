// Compiled, and never run. The expected errors show that the types have not decayed to `any`.
import type { Ctx, Id, Rules, Schema, Self, View } from 'shardless';
import { connect, ShardlessError, type Client, type ConnectOptions } from 'shardless/client';
import { startDev, type BackEnd, type DeadLetter, type DevOptions } from 'shardless/server';
import game, { move } from './game.ts';
import { schema, type Studio } from './schema.ts';

export async function backEnd(world: BackEnd<Studio>, chest: Id): Promise<void> {
  const sent: boolean = await world.send(chest, 'note', { text: 'hello' });
  // @ts-expect-error There is no such message.
  await world.send(chest, 'debit', {});
  // @ts-expect-error An amount is a number.
  await world.send({ player: 'ann' }, 'credit', { amount: 'five' });
  // @ts-expect-error A receipt has no such field.
  world.consume('shop', 'receipt', ({ price }) => price);

  const [{ number, name, from, to, reason }]: DeadLetter[] = await world.deadLetters();
  const letter: [number, string, Id | null, Id | { player: string } | null, string] = [number, name, from, to, reason];
  console.log(sent, letter);
}

export async function page(options: DevOptions): Promise<void> {
  const dev = await startDev(game, options);
  const joining: ConnectOptions<Studio> = { schema, token: async () => 'a token', params: { name: 'ann' } };
  const client: Client<Studio> = await connect([dev.url], joining);
  client.predict(move);
  client.on('enter', (entity) => entity.kind === 'chest' && console.log(entity.slots[0].item));
  client.onEvent('heard', ({ text }, from: Id | null) => console.log(text.length, from));
  // @ts-expect-error Only rules see this field.
  console.log(client.self.diary);
  try {
    const { left }: { left: number } = await client.command('pay', { to: client.self.id, amount: 1 });
    console.log(left, client.sample().size, client.stats.roundTripMs);
  } catch (error) {
    if (error instanceof ShardlessError && error.code === 'rejected') console.log(error.reason);
  }
  await dev.close();
}

// @ts-expect-error Others do not see this field.
export const peek = (other: View<Studio, 'player'>): number => other.gold;

// Helpers that are generic in the schema, or in the kind.
export function drift<S extends Schema>(self: Self<S>, ctx: Ctx<S>): unknown[] {
  return [self.id, self.x + self.y, ctx.nearby(1), ctx.get(null), ctx.emit];
}

export function sense<K extends Self<typeof schema>['kind']>(
  self: Self<typeof schema, K>,
  ctx: Ctx<typeof schema, K>,
  rules: Rules<typeof schema, K>,
): unknown[] {
  return [
    self.id,
    self.x + self.y,
    ctx.nearby(1),
    ctx.get(null),
    ctx.emit,
    rules.tick,
    rules.visibleTo,
    rules.priority,
  ];
}
