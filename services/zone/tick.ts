import type { IdSource } from '../../lib/cluster/id-source.ts';
import type { Table } from '../../lib/replication/table.ts';
import type { Clock } from '../../lib/runtime/clock.ts';
import type { HostedRegion } from './placement/hosted-region.ts';
import type { Hosting } from './placement/hosting.ts';
import type { Ownership } from './placement/ownership.ts';
import type { Steps, Work } from './rules/game-call.ts';
import type { Watchdog } from './rules/watchdog.ts';
import type { BorderReader } from './subscriptions/borders/border-reader.ts';
import type { BorderWriter } from './subscriptions/borders/border-writer.ts';
import type { GatewayLinks } from './subscriptions/gateway-links.ts';
import type { Troubles } from './telemetry/troubles.ts';

export interface TickParts {
  table: Table;
  hosting: Hosting;
  ownership: Ownership;
  links: GatewayLinks;
  reader: BorderReader;
  writer: BorderWriter;
  watchdog: Watchdog;
  ids: IdSource;
  clock: Clock;
  troubles: Troubles;
}

/** The phases of a tick. The `Ticker` decides when they run. Each visits only the regions that have something to do. */
export class Tick {
  constructor(private readonly parts: TickParts) {}

  /** Adopts arrived entities, and takes messages, logins, inputs and commands. */
  *receive(tick: number): Steps {
    const { table, hosting, ownership, links, reader, writer, watchdog, ids } = this.parts;
    ids.topUp();
    if (!ownership.isStill) links.watches.receive(hosting, tick);
    ownership.startTick(tick);
    writer.connect(tick);
    reader.apply(tick - 1);
    table.advance(tick - 1);
    if (ownership.isStill) return;
    for (const hosted of hosting.busy) {
      if (hosted.courier.inbox.entries.length > 0) yield* watchdog.run(hosted.receive(tick), 'few');
      if (!hosted.isCold) links.attach(hosted, hosted.region.residents.avatars.values(), tick);
    }
    links.takeUplinks();
  }

  *runRules(tick: number): Steps {
    const { watchdog, troubles, ownership } = this.parts;
    if (ownership.isStill || ownership.isOpening) return;
    const progress: { hosted?: HostedRegion } = {};
    if (yield* watchdog.run(this.rulesOfAll(tick, progress), 'many')) return;
    const { index: region, courier } = progress.hosted!;
    troubles.logger.warn({ region }, 'the process was paused in the middle of a tick, so a region loads again');
    courier.end();
  }

  /** Writes what has changed into the table, and sends the border summaries. */
  publish(tick: number): void {
    const { hosting, writer } = this.parts;
    for (const { publisher, courier } of hosting.busy) publisher.publish(tick, courier);
    writer.send(tick);
  }

  commit(tick: number): void {
    const { hosting, ownership } = this.parts;
    for (const hosted of hosting.busy) ownership.commit(hosted, tick);
    hosting.endTick();
  }

  /** Calls `done` when the neighbours' summaries of this tick are here, or waiting longer is of no use. */
  awaitNeighbours(tick: number, done: () => void): void {
    const { hosting, reader, clock, troubles } = this.parts;
    const since = clock.now();
    const started = hosting.busy
      .filter(({ firstTick, region }) => firstTick === tick && !region.instance)
      .map(({ index }) => index);
    reader.wait(tick, started, () => {
      troubles.metrics.borderWait.inc((clock.now() - since) / 1000);
      done();
    });
  }

  /** Computes the interest sets, and sends a frame to each gateway. */
  *replicate(tick: number): Steps {
    const { table, hosting, links, reader, troubles } = this.parts;
    reader.apply(tick);
    reader.releaseLeftovers(tick);
    if (!reader.isCurrent(tick)) {
      troubles.metrics.lateTicks.inc();
      troubles.logger.debug({ tick }, 'late summary');
    }
    for (const hosted of hosting.busy) if (hosted.isCold) this.warmUp(hosted, tick);
    table.advance(tick);
    yield* links.sendFrames(tick);
    table.recycle();
  }

  /** Shares out the time that a tick took, for placement. */
  account(workMs: number, tick: number): void {
    this.parts.hosting.loads.shareOut(workMs, tick);
  }

  private warmUp(hosted: HostedRegion, tick: number): void {
    const { table, links, reader } = this.parts;
    if (!hosted.warmUp(tick, reader.hears(hosted.index, tick))) return;
    const gone = hosted.publisher.handoffs.list().flatMap((each) => (each.tick === tick && each.avatar) || []);
    const avatars = [...hosted.region.residents.avatars.values(), ...gone];
    if (avatars.length === 0) return;
    // New viewers make up for the last tick's interest pass. A track describes the tick before its origin too.
    table.advance(tick - 1);
    links.attach(hosted, avatars, tick);
  }

  private *rulesOfAll(tick: number, progress: { hosted?: HostedRegion }): Work {
    const { clock, hosting } = this.parts;
    for (const hosted of hosting.busy) {
      const start = clock.now();
      progress.hosted = hosted;
      yield* hosted.region.run(tick);
      hosting.loads.noteRules(hosted.region, clock.now() - start);
    }
  }
}
