import type { Borders } from './borders/borders.ts';
import type { Environment } from './environment.ts';
import type { Ownership } from './ownership/ownership.ts';
import { shareOutLoad } from './ownership/region-load.ts';
import type { Steps, Work } from './rules/game-call.ts';
import type { Runner } from './rules/runner.ts';

/** The phases of a tick. The `Ticker` decides when they run, and waits for the neighbours before the last. */
export class Tick {
  constructor(
    private readonly environment: Environment,
    private readonly ownership: Ownership,
    private readonly borders: Borders,
    private readonly runner: Runner,
  ) {}

  /** Adopts arrived entities, and takes messages, logins, inputs and commands. */
  *receive(tick: number): Steps {
    const { scene, links, watchdog, ids } = this.environment;
    ids.topUp();
    this.ownership.startTick(tick);
    this.borders.apply(tick - 1);
    scene.advance(tick - 1);
    for (const region of this.ownership.running.values()) {
      this.runner.enter(region, tick);
      yield* watchdog.run(region.inbox.take(tick, this.runner.sessions), 'few');
      if (region.coldUntil === null) links.attach(region, tick);
    }
    links.takeUplinks();
  }

  *runRules(tick: number): Steps {
    const { watchdog, logger } = this.environment;
    if (yield* watchdog.run(this.rulesOfAll(tick), 'many')) return;
    const { region } = this.runner.caller;
    logger.warn({ region: region.index }, 'the process was paused in the middle of a tick, so a region loads again');
    region.stale = true;
  }

  /** Shares out the time that a tick took, for placement. */
  account(workMs: number): void {
    shareOutLoad([...this.ownership.running.values()], workMs);
  }

  /** Makes new versions, and sends the border summaries. */
  publish(tick: number): void {
    const regions = this.ownership.running;
    for (const region of regions.values()) region.publisher.publish(tick);
    for (const region of regions.values()) this.borders.send(region, tick);
  }

  commit(tick: number): void {
    for (const region of this.ownership.running.values()) this.ownership.commit(region, tick);
  }

  /** Computes the interest sets, and sends a frame to each gateway. */
  *replicate(tick: number): Steps {
    const { scene, links, metrics, logger } = this.environment;
    this.borders.apply(tick);
    this.borders.releaseLeftovers(tick);
    if (!this.borders.areCurrent(tick)) {
      metrics.lateTicks.inc();
      logger.debug({ tick }, 'late summary');
    }
    for (const region of this.ownership.running.values()) {
      if (region.coldUntil === null || (tick < region.coldUntil && !this.borders.areCurrent(tick, region.index)))
        continue;
      region.coldUntil = null;
      // New viewers make up for the last tick's interest pass. A track describes the tick before its origin too.
      scene.advance(tick - 1);
      links.attach(region, tick, [...region.avatars.values(), ...region.publisher.handoffs.avatarsOf(tick)]);
    }
    scene.advance(tick);
    yield* links.sendFrames(tick, this.borders.takeEvents());
  }

  private *rulesOfAll(tick: number): Work {
    const { clock } = this.environment;
    for (const region of this.ownership.running.values()) {
      const start = clock.now();
      yield* this.runner.run(region, tick);
      region.load.rulesMs += clock.now() - start;
    }
  }
}
