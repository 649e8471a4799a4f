import { defineGame, type Ctx, type Id, type Input, type Rules, type Self, type View } from 'shardless';
import { schema } from './schema.ts';

type S = typeof schema;

export function move(self: Self<S, 'player'>, input: Input<S>, dt: number): void {
  self.x += input.dx * dt;
  self.y += input.dy * dt;
}

function nearestPlayer(ctx: Ctx<S>): Id | null {
  const players: View<S, 'player'>[] = ctx.nearby(20, 'player');
  return players[0]?.id ?? null;
}

function hunt(self: Self<S, 'wolf'>, ctx: Ctx<S, 'wolf'>): void {
  self.prey = nearestPlayer(ctx);
  if (self.hp === 0) ctx.despawn();
}

const wolf: Rules<S, 'wolf'> = { tick: hunt };
const player: Rules<S, 'player'> = { tick: (self, ctx) => move(self, ctx.input, ctx.dt) };

export default defineGame(schema, { entities: { wolf, player } });
