import type { Counter } from 'prom-client';
import type { HistoryEntry } from '../../../lib/cluster/entries.ts';
import type { Entities } from '../../../lib/model/entities.ts';
import { nameOf } from '../../../lib/model/identity.ts';
import type { Model } from '../../../lib/model/model.ts';
import type { Values } from '../../../lib/schema/spec.ts';
import { changesOf, sameValue } from '../../../lib/schema/values.ts';
import { type Commit, LIMITS } from '../../../lib/store/store.ts';
import type { Cause } from '../rules/scope.ts';

/** The changes of a region's audited fields since its last commit. They go with the rows that they explain. */
export class Histories {
  /** By kind: its audited fields. */
  private readonly audited: readonly (readonly number[])[];
  private byName = new Map<string, string[]>();

  constructor(
    model: Model,
    private readonly entities: Entities,
    private readonly calls: Counter,
    readonly unixAt: (tick: number) => number,
  ) {
    this.audited = model.kinds.list.map(({ all }) => all.specs.flatMap(({ audited }, field) => (audited ? field : [])));
  }

  note(index: number, before: Values, cause: Cause, tick: number): void {
    const { entities } = this;
    const kind = entities.kindOf(index);
    const fields = this.audited[kind.index];
    if (fields.length === 0) return;
    const after = entities.states.values[index];
    const changes: HistoryEntry[4] = [];
    for (const field of fields) {
      const name = kind.all.names[field];
      if (before[field] === after[field]) continue;
      if (kind.all.specs[field].type === 'map') {
        for (const [key, is = null, was = null] of changesOf(before[field], after[field]))
          changes.push([name, was, is, key]);
      } else if (!sameValue(before[field], after[field])) changes.push([name, before[field], after[field]]);
    }
    if (changes.length === 0) return;
    const name = nameOf(entities.identityOf(index));
    const entry: HistoryEntry = [this.unixAt(tick), cause.name, cause.letter?.from ?? null, cause.payload, changes];
    const entries = this.byName.get(name) ?? [];
    // The store would keep no more, so neither does a region that can't reach it.
    if (entries.push(JSON.stringify(entry)) > LIMITS.historyCalls) entries.shift();
    this.byName.set(name, entries);
    this.calls.inc();
  }

  take(): Commit['histories'] {
    const { byName } = this;
    if (byName.size === 0) return undefined;
    this.byName = new Map();
    return byName;
  }
}
