import { auditBank } from '../support/bank-audit.ts';
import { bankGame, nearMiddle, playerName, SIZE } from '../support/bank-game.ts';
import { auditGenerated } from './generated/audit.ts';
import { generatedGame } from './generated/game.ts';
import { planOf } from './generated/plan.ts';

/*
 * A scenario has a `game`, an `audit` of the store's data, and a way to `choose` a customer's next command. Its
 * entities act by themselves only while `isBusy` says so. `output` names what a back end should consume.
 */

export function bankScenario(tickRate, isBusy) {
  return {
    game: bankGame(tickRate, isBusy),
    audit: (data) => auditBank(data),
    choose({ random, client }) {
      const below = (limit) => Math.floor(random() * limit);
      const any = (kind) => {
        const some = [...client.entities.values()].filter((entity) => !kind || entity.kind === kind);
        return some[below(some.length)]?.id ?? null;
      };
      const amount = random() < 0.1 ? 150 : 1 + below(6);
      const choices = [
        ['pay', { to: any(), amount }],
        ['wire', { player: playerName(below(5)), amount }],
        ['offer', { amount }],
        ['accept', { escrow: any('escrow'), amount }],
        ['drop', { amount }],
        ['grab', { loot: any('loot') }],
        ['walk', { x: nearMiddle(random), y: nearMiddle(random) }],
        ['walk', { x: SIZE - client.self.x, y: SIZE - client.self.y }],
        ['teleport', { x: nearMiddle(random), y: below(SIZE) }],
        ['renege', { to: any(), amount }],
      ];
      return choices[below(choices.length)];
    },
  };
}

export function generatedScenario(tickRate, isBusy, seed) {
  const plan = planOf(seed);
  return {
    game: generatedGame(plan, tickRate, isBusy),
    audit: (data) => auditGenerated(plan, data),
    choose({ random }) {
      if (plan.social && random() < 0.6) return [random() < 0.6 ? 'ask' : 'watch', {}];
      return [random() < 0.8 ? 'act' : 'renege', {}];
    },
    social: plan.social,
    spatial: plan.spatial,
    output: 'filed',
  };
}
