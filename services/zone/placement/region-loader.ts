import type { Counter } from 'prom-client';
import type { EntityState } from '../../../lib/model/state.ts';
import type { Site } from '../../../lib/schema/spaces.ts';
import type { Claimed } from '../../../lib/store/store.ts';
import type { Courier, Parcel } from '../courier/courier.ts';
import type { RecordSink, RegionReader } from '../courier/region-reader.ts';
import type { Staged } from '../handoff/interiors.ts';
import { nothing } from '../region/outbox.ts';
import type { Region } from '../region/region.ts';
import { rowKey, type Rows } from '../region/rows.ts';
import type { Steps, Work } from '../rules/game-call.ts';
import type { Watchdog } from '../rules/watchdog.ts';
import type { Seeder } from './seeding.ts';

/** A region's first entities are stored in commits of at most this many, and about this size. */
const BATCH_ROWS = 500;
const BATCH_CHARACTERS = 1_000_000;
const SPARE_ENTITIES = 64;

export interface LoadedRegion {
  region: Region;
  staged: Staged;
  courier: Courier;
  /** It does not run before this tick: its last owner ran the one before. */
  firstTick: number;
  /** The number of the commit after which the store has it under this schema. */
  storedBy: number;
}

export interface LoaderOptions {
  /** An empty region, whose interior goes into the table as it is filled. An instance's `site` must be given. */
  stage(index: number, site: Site | undefined): Staged;
  discard(staged: Staged): void;
  newCourier(index: number, claim: Claimed): Courier;
  /** The first tick that the zone could run. */
  nextTick(): number;

  seeder: Seeder;
  rows: Rows;
  watchdog: Watchdog;
  schemaVersion: number;
  changes: Counter;
}

/** Builds regions from what the store holds. */
export class RegionLoader {
  constructor(private readonly options: LoaderOptions) {}

  /** Null if it is not to be had. If the game's code fails, it throws a SetupError and nothing stored is changed. */
  async load(index: number, site: Site | undefined, reader: RegionReader): Promise<LoadedRegion | null> {
    const { options } = this;
    let staged: Staged | null = null;
    let loaded: LoadedRegion | null = null;
    const afresh = (): Staged => {
      if (staged) options.discard(staged);
      return (staged = options.stage(index, site));
    };
    try {
      const read = await reader.read(() => this.sinkFor(afresh()));
      return (loaded = read && (await this.prepare(read.sink.staged, read.claim, afresh)));
    } finally {
      if (!loaded) options.discard(staged!);
    }
  }

  private async prepare(found: Staged, claim: Claimed, afresh: () => Staged): Promise<LoadedRegion> {
    const { options } = this;
    const { index } = found.region;
    const courier = options.newCourier(index, claim);
    try {
      const from = claim.schemaVersion;
      const seeded = await options.seeder.seed(index, found.region.site, from);
      const spawned = seeded ?? [];
      const staged = from === null ? afresh() : found;
      const { region } = staged;
      if (from === null) await this.populate(region, found.region.records.ids(), spawned, courier, !seeded);
      const firstTick = Math.max(region.records.firstTick, options.nextTick());
      const upgrading = from !== null && from < options.schemaVersion;
      region.start(courier.epoch, firstTick, upgrading);
      region.instance?.start(claim, firstTick);
      if (!seeded) region.instance!.close('failed');
      const change = !seeded ? 'failed' : from === null ? 'opened' : 'loaded';
      if (region.instance) options.changes.inc({ space: region.site.name, change });
      // These go in the commit that stores the new version, or a crash would have `upgrade` run twice.
      if (from !== null) for (const state of spawned) region.effects.spawn(state, firstTick);
      return { region, staged, courier, firstTick, storedBy: courier.sequence + (upgrading ? 1 : 0) };
    } catch (error) {
      courier.end();
      throw error;
    }
  }

  private sinkFor(staged: Staged): RecordSink & { staged: Staged } {
    const { region } = staged;
    let isSeeded = false;
    return {
      staged,
      rehearse: async (from) => {
        region.records.rehearse();
        if (!isSeeded && (from !== null || !region.instance))
          await this.options.seeder.seed(region.index, region.site, from);
        isSeeded = true;
      },
      get count() {
        return region.records.count;
      },
      take: async ({ records, size }) => {
        if (records.length === 0) return;
        const isFirst = region.records.count === 0;
        await this.perform(region.records.apply(records));
        staged.noteSize(size);
        // Columns that grew step by step would be copied many times over.
        if (isFirst && staged.expected > 0)
          region.entities.reserve(region.entities.size + staged.expected + SPARE_ENTITIES);
      },
    };
  }

  private async perform(work: Work): Promise<void> {
    const { watchdog } = this.options;
    const errors: unknown[] = [];
    const caught = function* (): Work {
      try {
        yield* work;
      } catch (error) {
        errors.push(error);
      }
    };
    const steps = function* (): Steps {
      if (!(yield* watchdog.run(caught(), 'many'))) errors.push(new Error('the process was paused while it loaded'));
    };
    await new Promise<void>((resolve) => watchdog.drive(steps(), resolve));
    if (errors.length > 0) throw errors[0];
  }

  /**
   * Stores a region's first entities. Only the last commit gives it a version, so the `leftovers` are from a
   * try that broke off, and go.
   */
  private async populate(
    region: Region,
    leftovers: number[],
    states: readonly EntityState[],
    courier: Courier,
    hasFailed: boolean,
  ): Promise<void> {
    const { rows, schemaVersion } = this.options;
    region.entities.reserve(states.length);
    const empty = (): Parcel => ({ ...nothing(), saved: [], deleted: [], schemaVersion: null });
    while (leftovers.length > 0 && !courier.stale) {
      const despawned = leftovers.splice(-BATCH_ROWS);
      await courier.send({ ...empty(), despawned, deleted: despawned.map(rowKey) });
    }

    for (let next = 0, last = false; !last && !courier.stale;) {
      const parcel = empty();
      for (let size = 0; next < states.length && parcel.spawned.length < BATCH_ROWS && size < BATCH_CHARACTERS;) {
        const state = states[next++];
        const row = rows.encode(state);
        size += row.length;
        parcel.saved.push(rowKey(state.id), row);
        parcel.spawned.push(state.id);
        region.residents.add(state);
      }
      last = next === states.length;

      await courier.send({ ...parcel, schemaVersion: last ? schemaVersion : null, instance: { closed: hasFailed } });
    }
  }
}
