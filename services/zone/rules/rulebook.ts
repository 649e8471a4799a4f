import { isKeyAddress, type Target } from '../../../lib/model/identity.ts';
import type { KindModel, Model } from '../../../lib/model/model.ts';
import { Spaces } from '../../../lib/model/spaces.ts';
import { type EntityState, type MakeSelf, selfMaker } from '../../../lib/model/state.ts';
import type { AnyKindRules, AnyRules } from '../../../lib/schema/game.ts';
import type { OldRow } from '../../../lib/schema/rules.ts';
import { MAIN_SPACE } from '../../../lib/schema/spaces.ts';
import { isRecord, type Values } from '../../../lib/schema/spec.ts';
import { refuse, sameValues, ValueError } from '../../../lib/schema/values.ts';
import type { Watchdog } from './watchdog.ts';

/** A game made ready to run: each kind's rules and `self`, new entities, and its `migrate`. */
export class Rulebook {
  /** By kind. */
  readonly kinds: readonly AnyKindRules[];
  readonly selfMakers: readonly MakeSelf[];
  readonly spaces: Spaces;

  constructor(
    readonly model: Model,
    readonly rules: AnyRules,
    private readonly watchdog: Pick<Watchdog, 'compute'>,
  ) {
    this.kinds = model.kinds.list.map(({ name, keyed }) => (keyed ? rules.keyed : rules.entities)?.[name] ?? {});
    this.spaces = new Spaces(model.spec);
    this.selfMakers = model.kinds.list.map((kind) => selfMaker(kind, model.units));
  }

  /** `at` is in world units. An entity that has its kind's defaults shares them. */
  place(
    id: number,
    kind: KindModel,
    values: Values,
    at: { x?: unknown; y?: unknown; z?: unknown },
    space = MAIN_SPACE,
  ): EntityState {
    const { units } = this.spaces.get(space);
    const { initial } = kind.all;
    return {
      id,
      kind,
      x: units.x.toFine(at.x, kind.name),
      y: units.y.toFine(at.y, kind.name),
      z: units.z.toFine(at.z ?? 0, kind.name),
      values: sameValues(values, initial) ? initial : values,
    };
  }

  /** The defaults of a keyed entity, or of a player's avatar. Null if there is no such keyed kind. */
  blank(id: number, target: Target): EntityState | null {
    const kind = isKeyAddress(target) ? this.model.kinds.find(target.kind) : this.model.avatar;
    return kind?.keyed === isKeyAddress(target) ? { id, kind, x: 0, y: 0, z: 0, values: kind.all.initial } : null;
  }

  /** Checks what a game passed to `spawn`. */
  spawn(id: number, kindName: string, given: unknown, space = MAIN_SPACE): EntityState {
    const kind = this.model.kinds.get(kindName);
    if (kind === this.model.avatar) throw new ValueError(`a ${kind.name} is an avatar, which only a login can make`);
    if (kind.keyed) throw new ValueError(`a ${kind.name} is keyed, and every key exists already. Send it a message`);
    if (!isRecord(given)) refuse(`the fields of a new ${kind.name}`, 'an object with x and y', given);
    const { x, y, z, ...fields } = given;
    if (z !== undefined && !this.model.units.elevated) throw new ValueError(`${kind.name}.z needs world.elevation`);
    return this.place(id, kind, kind.all.acceptOver(kind.all.initial, fields), { x, y, z }, space);
  }

  /** Whether what was stored under this version goes through the game's code. */
  migrates(version: number): boolean {
    return version < this.model.spec.version && this.rules.migrate !== undefined;
  }

  /** Null if the game deletes it. */
  migrate<Old extends OldRow>(row: Old, version: number): Old | null {
    if (!this.migrates(version)) return row;
    const result = this.watchdog.compute('migrate', 0, () => {
      const copy = structuredClone(row);
      const returned = this.rules.migrate!(copy, version);
      return returned === undefined ? copy : returned;
    });
    if (result && result.type !== row.type) throw new Error(`migrate must return a row of type '${row.type}', or null`);
    return result as Old | null;
  }
}
