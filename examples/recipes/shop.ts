import { defineGame, defineSchema, t, type Ctx, type Self } from 'shardless';
import type { BackEnd } from 'shardless/server';

const MOST = 1e12;
const order = { order: t.string(64), gems: t.int(1, 1e6) };
const schema = defineSchema({
  world: { width: 512, height: 512 },
  interest: { radius: 50 },
  avatar: 'player',
  entities: { player: { gems: t.int(0, MOST).owner() } },
  messages: { purchase: order },
  outputs: { receipt: order },
});

function purchase(
  self: Self<typeof schema, 'player'>,
  payload: { order: string; gems: number },
  ctx: Ctx<typeof schema>,
) {
  // The back end takes no returns, so what does not fit waits as a timer.
  if (self.gems + payload.gems > MOST) return ctx.send(self.id, 'purchase', payload, { afterTicks: 100 });
  self.gems += payload.gems;
  ctx.output('receipt', payload);
}

export default defineGame(schema, { entities: { player: { messages: { purchase }, returned: { purchase } } } });

// In the back end, with world = await openWorld(schema, { redis }).
export async function onPaid(world: Pick<BackEnd<typeof schema>, 'send'>, player: string, order: string, gems: number) {
  await world.send({ player }, 'purchase', { order, gems }, { key: order });
}
