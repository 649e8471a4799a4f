import type { Caller } from '../rules/call.ts';
import type { Work } from '../rules/game-call.ts';
import type { Rulebook } from '../rules/rulebook.ts';
import type { Effects } from './effects.ts';
import type { Exits } from './exits.ts';
import { MAX_OUTBOX } from './outbox.ts';
import type { Residents } from './residents.ts';
import type { Routes } from './routes.ts';

/** So that no tick and no commit is huge. */
const ENTITIES_PER_TICK = 5000;

/** Empties an instance that has closed. An entity's `closing` and its end are in one commit, so each happens once. */
export class Closing {
  constructor(
    private readonly rulebook: Rulebook,
    private readonly caller: Caller,
    private readonly residents: Residents,
    private readonly effects: Effects,
    private readonly exits: Exits,
    private readonly routes: Routes,
  ) {}

  *run(tick: number): Work {
    const { residents, effects } = this;
    let left = ENTITIES_PER_TICK;
    // Avatars go last, so that they can still be sent what the others leave.
    for (const areAvatars of [false, true]) {
      for (const index of residents.entities.indices()) {
        if (!residents.stays(index) || residents.avatars.has(index) !== areAvatars) continue;
        if (left-- === 0 || effects.room <= MAX_OUTBOX / 2) return;
        yield* this.close(index, tick);
      }
    }
  }

  private *close(index: number, tick: number): Work {
    const { residents, caller } = this;
    const { entities } = residents;
    const rule = this.rulebook.kinds[entities.kindOf(index).index].closing;
    if (rule && caller.rests(index, 'closing')) return;
    const verdict = rule ? yield* caller.call(index, 'closing', rule) : 'done';
    if (!residents.stays(index)) return;
    const avatar = residents.avatars.get(index);
    if (!avatar) {
      if (verdict !== 'done') this.exits.bury(index);
      return this.effects.despawn(index, tick);
    }
    const { x, y, z, ...site } = this.routes.homeOf(avatar.record);
    const { kind, values } = entities.stateOf(index);
    entities.states.set(index, this.rulebook.place(avatar.id, kind, values, { x, y, z }, site.name), values);
    this.effects.bind(index, site);
  }
}
