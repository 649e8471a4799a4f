import { EARLIER_RELEASE } from '../../../lib/cluster/members.ts';
import { hashOf, isBehind, recordOf, schemasIn } from '../../../lib/cluster/schema-record.ts';
import { sleep } from '../../../lib/runtime/clock.ts';
import { SetupError } from '../../../lib/runtime/errors.ts';
import type { Game } from '../../../lib/schema/game.ts';
import { type ClusterState, STORE_FORMAT } from '../../../lib/store/store.ts';
import type { Atlas } from '../../../lib/topology/atlas.ts';
import type { StoreAccess } from '../courier/access.ts';
import type { Acquisitions } from '../placement/acquisitions.ts';
import type { Hosting } from '../placement/hosting.ts';
import type { Ownership } from '../placement/ownership.ts';
import type { Rows } from '../region/rows.ts';
import type { Troubles } from '../telemetry/troubles.ts';
import { adoptPartitions, adoptSchema } from './adopt-schema.ts';
import type { Terms } from './conductor.ts';
import { judge } from './judge.ts';
import { Successor } from './successor.ts';

/** Short, because players wait from the moment that the last zone of the earlier release has left. */
const UPGRADE_RETRY_MS = 100;

const RETIRED = 'the world has been patched, and this zone waits to be stopped';

export interface StandingParts {
  game: Game;
  /** It patches a world that has another schema. */
  upgrade: boolean;
  partitions: number | undefined;
  access: StoreAccess;
  atlas: Atlas;
  rows: Rows;
  hosting: Hosting;
  ownership: Ownership;
  acquisitions: Acquisitions;
  troubles: Troubles;
  beatSoon(urgent?: 'urgent'): void;
  onFailure(error: SetupError): void;
}

/** How a zone stands to the world's schema and format: it runs the world, waits to, or has been replaced. */
export class Standing {
  readonly hash: string;
  /** Set while it waits to patch the world. */
  successor: Successor | null = null;
  /** A patch has replaced it. */
  isRetired = false;
  private awaitsUpgrade = false;
  /** The last in which the world had its schema, and the one whose record it has read. */
  private era: number | null = null;
  private judgedEra: number | null = null;
  private adopting = false;

  constructor(private readonly parts: StandingParts) {
    this.hash = hashOf(parts.game.schema.spec);
  }

  /** Why it does not run the world, if so. */
  get reason(): string | undefined {
    return this.awaitsUpgrade ? EARLIER_RELEASE : this.isRetired ? RETIRED : this.successor?.reason;
  }

  /** Brings the stored world to this release's format and this game's schema, or begins to wait for a patch. */
  async adopt(): Promise<void> {
    const { game, upgrade, access, ownership, rows } = this.parts;
    const { store, clock } = access;
    const record = await store.readSchema();

    // An earlier release can't open an upgraded world, so a zone that is going to be refused must not upgrade it.
    const judgement = record && judge(schemasIn(record), game, upgrade ? 'patch' : 'start');
    await adoptPartitions(store, game.schema.spec, this.parts.partitions, record === null);
    await this.upgradeFormat();
    if (ownership.draining) return;
    const patches = upgrade && record !== null && record.hash !== this.hash;
    const schemas = patches ? judgement!.schemas : await adoptSchema(store, clock, game, upgrade);
    if (!schemas) return this.adopt();
    rows.isBehind = isBehind(schemas);
    this.successor?.end();
    this.successor = null;
    if (patches)
      this.wait({
        from: record.hash,
        record: recordOf(schemas),
        version: schemas.current.version,
        goesBack: judgement!.goesBack,
      });
  }

  /** True if the zone may run regions. */
  observe(state: ClusterState): boolean {
    const { hosting, ownership, troubles } = this.parts;
    const { successor } = this;
    const isCurrent = state.format === STORE_FORMAT;
    if (isCurrent && state.schemaHash === this.hash) return this.run(state);
    // A Redis that has lost writes may have lost the upgrade, or the patch.
    const isReplaced = isCurrent && state.schemaHash !== null && state.era > (this.era ?? Infinity);
    if (!successor) ownership.leave();
    hosting.abandon(isReplaced);
    troubles.metrics.patchWaiting.set(+(successor !== null));
    if (isCurrent && successor?.terms.from === state.schemaHash) {
      if (!ownership.draining) this.attempt(() => successor.observe(state));
    } else if (!this.isRetired || !isReplaced) void this.readopt(state, isReplaced);
    return false;
  }

  private run({ era }: ClusterState): boolean {
    const { hosting, ownership, access, troubles, rows, beatSoon } = this.parts;
    if (this.successor) {
      troubles.logger.info({ version: this.successor.terms.version }, 'the world has been patched');
      ownership.inherit(this.successor.end(), access.clock.now());
      troubles.metrics.patchWaiting.set(0);
    }
    this.successor = null;
    this.judgedEra ??= era;
    this.isRetired = false;
    if (era === this.judgedEra) {
      this.era = era;
      return true;
    }
    // The world has left this schema and come back to it, perhaps with more than it knows.
    hosting.abandon(true);
    access.store.readSchema().then(
      (record) => {
        if (record?.hash !== this.hash) return;
        rows.isBehind = isBehind(schemasIn(record));
        this.judgedEra = era;
        beatSoon();
      },
      () => {},
    );
    return false;
  }

  private wait(terms: Terms): void {
    const { access, atlas, acquisitions, beatSoon, troubles } = this.parts;
    this.successor = new Successor(terms, access, atlas, acquisitions, beatSoon);
    this.era = null;
    const next = terms.goesBack
      ? 'It has had this schema, so run: shardless upgrade --now'
      : 'It goes ahead once as many zones wait as are running';
    troubles.logger.info({ version: terms.version }, `waiting to patch the world. ${next}`);
  }

  private async upgradeFormat(): Promise<void> {
    const { access, ownership, troubles } = this.parts;
    for (let outcome; !ownership.draining && (outcome = await access.store.upgrade()) !== 'current';) {
      if (outcome === 'upgraded') troubles.logger.info({ format: STORE_FORMAT }, "upgraded the world's stored format");
      else if (!this.awaitsUpgrade) troubles.logger.warn({}, EARLIER_RELEASE);
      this.awaitsUpgrade = outcome === 'in-use';
      if (this.awaitsUpgrade) await sleep(access.clock, UPGRADE_RETRY_MS);
    }
    this.awaitsUpgrade = false;
  }

  /** The store has lost the world or this zone's schema, or another schema has taken its place. */
  private async readopt({ schemaHash }: ClusterState, isReplaced: boolean): Promise<void> {
    const { access, troubles, onFailure } = this.parts;
    if (this.adopting) return;
    this.adopting = true;
    if (schemaHash === null) troubles.logger.error({}, 'the store has lost the world, which starts again from nothing');
    try {
      const record = await access.store.readSchema();
      const { patched, had = [] } = record ? schemasIn(record) : {};
      // One that has never seen the world under its schema was starting when the patch came.
      this.isRetired =
        record?.hash !== this.hash &&
        patched === true &&
        (isReplaced || (this.era === null && !this.successor && had.includes(this.hash)));
      if (this.isRetired) {
        this.era ??= -1;
        troubles.logger.info({}, RETIRED);
      } else {
        await this.adopt();
        this.judgedEra = null;
      }
    } catch (error) {
      if (error instanceof SetupError) return onFailure(error);
    }
    this.adopting = false;
  }

  private attempt(step: () => void): void {
    try {
      step();
    } catch (error) {
      if (!(error instanceof SetupError)) throw error;
      this.parts.onFailure(error);
    }
  }
}
