import { headOf } from '../../../../lib/model/identity.ts';
import { MapField, mapLimits } from '../../../../lib/model/map-field.ts';
import type { EntityState } from '../../../../lib/model/state.ts';
import type { MapKey, SortedMap } from '../../../../lib/schema/sorted-map.ts';
import type { Value } from '../../../../lib/schema/spec.ts';
import { changesOf, sameValue } from '../../../../lib/schema/values.ts';
import type { Moment } from '../../region/moments.ts';
import { refusePromise } from '../../rules/call.ts';
import { PureCall, type Work } from '../../rules/game-call.ts';
import type { Rulebook } from '../../rules/rulebook.ts';
import type { Troubles } from '../../telemetry/troubles.ts';

const POSITION = 'x';

/** One client's watch of one target. */
export interface Watcher {
  readonly number: number;
  readonly player: object;
  /** Null until `canWatch` has been asked. */
  allowed: boolean | null;
  /** What it read when it last was: fields by name, and maps' entries by `entryName`. */
  reads: readonly string[];
  /** It is owed the events from after this stamp. */
  since: number;
}

const entryName = (field: string, key: MapKey): string => `${field} ${key}`;

/** Runs one target's `canWatch`, and knows when its answer may have changed. */
export class Permission {
  /** Every field that it has read, for any watcher. */
  private readonly fieldsRead = new Set<string>();
  private reads: string[] = [];
  private shown: { moment: Moment; self: object } | null = null;

  constructor(
    private readonly rulebook: Rulebook,
    private readonly troubles: Troubles,
  ) {}

  /** A rule that throws refuses. */
  *check(moment: Moment, player: object): Work<Pick<Watcher, 'reads'> & { allowed: boolean }> {
    const { kind, id } = moment.state;
    const rule = this.rulebook.kinds[kind.index].canWatch;
    const reads: string[] = (this.reads = []);
    if (!rule) return { allowed: false, reads };
    if (this.shown?.moment !== moment) this.shown = { moment, self: this.selfOf(moment) };
    const { self } = this.shown;
    const call = new PureCall(`${kind.name}.canWatch`, id, () => {
      const verdict = rule(self, player);
      refusePromise(verdict);
      return Boolean(verdict);
    });
    yield call;
    this.troubles.metrics.watchChecks.inc();
    try {
      return { allowed: call.result(), reads };
    } catch (error) {
      this.troubles.errors.report(error, call.name);
      return { allowed: false, reads };
    }
  }

  /** What differs between two states, of all that the rule has ever read. */
  changesBetween(old: EntityState, { kind, values, x, y, z }: EntityState): Set<string> {
    const changed = new Set<string>();
    if (this.fieldsRead.has(POSITION) && (old.x !== x || old.y !== y || old.z !== z)) changed.add(POSITION);
    kind.all.names.forEach((name, field) => {
      if (!this.fieldsRead.has(name) || sameValue(old.values[field], values[field])) return;
      changed.add(name);
      if (kind.all.maps.includes(field))
        for (const [key] of changesOf(old.values[field], values[field])) changed.add(entryName(name, key));
    });
    return changed;
  }

  private note(field: string, key?: MapKey): void {
    this.fieldsRead.add(field);
    this.reads.push(key === undefined ? field : entryName(field, key));
  }

  private selfOf({ identity, state }: Moment): object {
    const { kind, values } = state;
    const self = headOf(identity, kind.name);
    const define = (name: string, get: () => unknown): void =>
      void Object.defineProperty(self, name, { get, enumerable: true });
    const noting = (field: string, value: unknown) => (): unknown => {
      this.note(field);
      return value;
    };
    for (const axis of kind.keyed ? [] : this.rulebook.model.units.axes)
      define(axis.name, noting(POSITION, axis.fromFine(state[axis.name])));
    kind.all.names.forEach((name, field) => {
      if (!kind.all.maps.includes(field)) return define(name, noting(name, values[field]));
      const read = (key?: MapKey): SortedMap<Value> => {
        this.note(name, key);
        return values[field] as SortedMap<Value>;
      };
      const limits = mapLimits(kind.all, field);
      define(name, () => new MapField({ read, write: refuseWrite }, limits));
    });
    return Object.freeze(self);
  }
}

function refuseWrite(): never {
  throw new Error('canWatch must change nothing');
}
