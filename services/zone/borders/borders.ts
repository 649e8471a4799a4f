import type { Bus } from '../../../lib/cluster/bus/bus.ts';
import type { Environment } from '../environment.ts';
import type { SceneEvent } from '../interest/scene-event.ts';
import type { Holding } from '../interest/scene.ts';
import type { Region } from '../ownership/region.ts';
import { IncomingBorder, type Hear } from './incoming.ts';
import { SILENT_TICKS } from './summary.ts';

/** A nearby event that is this late is dropped, since it can no longer be told from a repeat. */
const EVENT_TICKS = 20;

/** Entities whose source has ended. They stay in the scene until their region is heard from in some other way. */
interface Leftovers {
  region: number;
  holdings: Holding[];
  stopTick: number | null;
}

/** Everything that crosses the borders of this process's regions, in and out. */
export class Borders {
  private incoming: IncomingBorder[] = [];
  private leftovers: Leftovers[] = [];
  private events: SceneEvent[] = [];
  /** By tick: the foreign entities whose events have been taken. */
  private readonly heard = new Map<number, Set<number>>();
  private forgottenTick = -Infinity;
  private onSummary: (() => void) | null = null;

  constructor(
    private readonly environment: Environment,
    private readonly bus: Bus,
  ) {}

  /** Matches the streams to the regions that this process now runs. */
  connect(regions: ReadonlyMap<number, Region>, tick: number): void {
    const { environment, bus } = this;
    const isForeign = (region: number): boolean => !regions.has(region);
    this.incoming = this.incoming.filter((border) => {
      if (isForeign(border.from) && !isForeign(border.to)) return true;
      this.keep(border.from, border.close(), tick);
      return false;
    });
    const have = new Set(this.incoming.map(({ from, to }) => `${from}:${to}`));
    for (const region of regions.values()) {
      region.borders.connect(bus, isForeign, () => region.publisher.published());
      for (const from of environment.grid.neighbours(region.index)) {
        if (!isForeign(from) || have.has(`${from}:${region.index}`)) continue;
        this.incoming.push(new IncomingBorder(environment, bus, from, region.index, tick, () => this.onSummary?.()));
      }
    }
  }

  /** Keeps a region's entities in view while it changes hands, so that nobody sees them leave and enter. */
  keep(region: number, holdings: Holding[], tick: number): void {
    this.leftovers.push({ region, holdings, stopTick: tick + SILENT_TICKS });
  }

  send(region: Region, tick: number): void {
    const events = region.events.take();
    region.borders.send(this.bus, tick, events);
    for (const event of events) this.events.push(event);
  }

  /** Calls `done` when the neighbours' summaries of this tick are here, or after half a tick. */
  wait(tick: number, done: () => void): void {
    const arrived = (): boolean => !this.incoming.some((border) => border.awaits(tick));
    if (arrived()) return done();
    const finish = (): void => {
      cancel();
      this.onSummary = null;
      done();
    };
    const cancel = this.environment.clock.after(this.environment.model.tickMs / 2, finish);
    this.onSummary = () => {
      if (arrived()) finish();
    };
  }

  /** Brings the ghosts up to a tick, as far as their summaries have come. */
  apply(tick: number): void {
    this.forgottenTick = tick - EVENT_TICKS;
    for (const past of this.heard.keys()) if (past <= this.forgottenTick) this.heard.delete(past);
    for (const border of this.incoming) border.apply(tick, this.hear);
  }

  /** To be called once this process's own regions have published the tick. */
  releaseLeftovers(tick: number): void {
    const { scene } = this.environment;
    this.leftovers = this.leftovers.filter((leftovers) => {
      const { region, holdings, stopTick } = leftovers;
      if (this.incoming.every((border) => border.from !== region || border.synced)) {
        for (const holding of holdings) scene.release(holding, false);
        scene.doubt(tick);
        return false;
      }
      if (stopTick !== null && tick >= stopTick) {
        for (const holding of holdings) scene.update(holding, holding.version.stoppedAt(stopTick), false);
        leftovers.stopTick = null;
      }
      return true;
    });
  }

  /** Whether every neighbour's summary of this tick has been applied: for one region, or for all. */
  areCurrent(tick: number, region?: number): boolean {
    return this.incoming.every((border) => (region !== undefined && border.to !== region) || border.isCurrent(tick));
  }

  /** The nearby events since the last frame, from this process's regions and from their neighbours. */
  takeEvents(): SceneEvent[] {
    return this.events.splice(0);
  }

  close(): void {
    for (const border of this.incoming.splice(0)) border.close();
  }

  /** Near a corner, one event arrives on several borders, perhaps ticks apart. The first to bring it counts. */
  private readonly hear: Hear = (tick, events) => {
    if (tick <= this.forgottenTick) return;
    const emitters = this.heard.get(tick) ?? new Set();
    this.heard.set(tick, emitters);
    for (const event of events) if (!emitters.has(event.id)) this.events.push(event);
    for (const { id } of events) emitters.add(id);
  };
}
