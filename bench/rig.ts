import { Registry } from 'prom-client';
import { MemoryBus } from '../lib/cluster/bus/memory-bus.ts';
import type { DialLink } from '../lib/cluster/link/link.ts';
import { viewOf } from '../lib/replication/version.ts';
import { silentLogger } from '../lib/runtime/logger.ts';
import { seededRandom } from '../lib/runtime/random.ts';
import type { Game } from '../lib/schema/game.ts';
import { loadLua } from '../lib/store/memory/lua.ts';
import { MemoryStore } from '../lib/store/memory-store.ts';
import type { Store } from '../lib/store/store.ts';
import { Downlink } from '../proto/generated/link.ts';
import { Gateway } from '../services/gateway/gateway.ts';
import { authenticator } from '../services/gateway/sessions/identity.ts';
import type { TickObserver } from '../services/zone/ticker.ts';
import { Zone } from '../services/zone/zone.ts';
import { VirtualClock } from '../tools/testing/virtual-clock.ts';
import type { Seen } from './check.ts';
import { traceGame } from './game.ts';
import { LockstepStore } from './lockstep-store.ts';
import { Player } from './player.ts';
import { TICK_RATE, type Trace } from './workloads.ts';

const TICK_MS = 1000 / TICK_RATE;
/** A world's ids outgrow V8's small integers within minutes, and a young one would flatter the figures. */
const WORLD_AGE_MS = 30 * 24 * 3600 * 1000;

const authenticate = authenticator(async (token) => ({ sub: token }), false);

/** Milliseconds of real time in one tick: the zone's phases, then the gateway's frames and its ACKs. */
export type Costs = Record<'receive' | 'runRules' | 'publish' | 'commit' | 'replicate' | 'frames' | 'acks', number>;

export interface RigOptions {
  gateways?: number;
  affinity?: boolean;
  zones?: number;
  /** Default: the one that follows the trace. `ids` is to learn the id of each walker. */
  game?: (ids: number[]) => Game;
  /** Default: the store is in memory. */
  redis?: string;
}

/** The production zone and gateways in one thread, on a virtual clock, with a stopwatch around each part. */
export class Rig {
  readonly players: Player[] = [];
  readonly gateways: Gateway[] = [];
  /** The time that the trace and the players have taken, which is not the product's. */
  playingMs = 0;
  private readonly clock = new VirtualClock();
  private readonly ids: number[] = [];
  private readonly random = seededRandom(2);
  private indexOfId = new Map<number, number>();
  readonly registries: Registry[] = [];
  private readonly zones: Zone[] = [];
  private frames: (() => void)[] = [];
  private costs = noCosts();
  private mark = 0;

  private redis: LockstepStore | undefined;

  private constructor(readonly trace: Pick<Trace, 'step' | 'walkers' | 'workload'>) {}

  static async start(trace: Rig['trace'], options: RigOptions = {}): Promise<Rig> {
    const rig = new Rig(trace);
    const started = rig.addMembers(await rig.openStore(options.redis), options);
    let isReady = false;
    void Promise.all(started).then(() => (isReady = true));
    await rig.clock.advance(TICK_MS / 2);
    for (let i = 0; i < 20 || !isReady; i++) await rig.tick(false);
    return rig;
  }

  async close(): Promise<void> {
    await this.redis?.store.close();
  }

  connect(index: number, decodes: boolean, loss = 0): Player {
    const player = new Player(
      index,
      this.zones[0].parts.model,
      this.gateways.map(({ accept }) => accept),
      decodes,
      { loss, random: this.random },
    );
    this.players.push(player);
    return player;
  }

  get lastTick(): number {
    return this.zones[0].ticker.tick;
  }

  /** Runs one tick. The trace stands still unless `moving`. */
  async tick(moving = true): Promise<Costs> {
    this.costs = noCosts();
    const playingFrom = performance.now();
    if (moving) this.trace.step();
    this.playingMs += performance.now() - playingFrom;
    await this.clock.advance(TICK_MS);
    await this.redis?.settle();
    let start = performance.now();
    for (const deliver of this.frames.splice(0)) deliver();
    this.costs.frames = performance.now() - start;

    start = performance.now();
    const updates = this.players.map((player) => player.prepare(this.lastTick, this.trace.walkers[player.index]));
    this.playingMs += performance.now() - start;
    start = performance.now();
    updates.forEach((update, i) => update && this.players[i].deliver(update));
    this.costs.acks = performance.now() - start;
    return this.costs;
  }

  /** What a decoding player has, by index in the trace. */
  viewOf({ latest }: Player): Map<number, Seen> {
    if (this.indexOfId.size !== this.trace.workload.size) {
      this.indexOfId = new Map(this.ids.flatMap((id, index) => [[id, index] as const]));
    }
    const { units } = this.zones[0].parts.model;
    const view = new Map<number, Seen>();
    for (const version of latest?.versions ?? []) {
      const seen = viewOf(version, latest!.tick, units) as unknown as Seen;
      view.set(this.indexOfId.get(version.id)!, { ...seen, heading: Math.round((seen.heading / (2 * Math.PI)) * 256) });
    }
    return view;
  }

  private async openStore(url: string | undefined): Promise<Store> {
    const { clock } = this;
    if (url) return (this.redis = await LockstepStore.open(url, () => clock.now() + WORLD_AGE_MS)).store;
    let ageMs = 0;
    const store = new MemoryStore(await loadLua(), () => clock.now() + ageMs);
    await store.reserveIds(1);
    ageMs = WORLD_AGE_MS;
    return store;
  }

  private addMembers(store: Store, { gateways = 1, zones = 1, affinity, game }: RigOptions): Promise<void>[] {
    const common = { store, clock: this.clock, logger: silentLogger };
    const fail = (error: unknown): never => {
      throw error;
    };
    const rules = {
      game: game?.(this.ids) ?? traceGame(this.trace as Trace, this.ids),
      onRuleError: fail,
      onFatal: fail,
    };
    const observer: TickObserver = {
      beforePhase: () => (this.mark = performance.now()),
      afterPhase: (phase) => (this.costs[phase] += performance.now() - this.mark),
    };
    const bus = new MemoryBus();
    for (let i = 0; i < zones; i++) {
      const registry = (this.registries[i] = new Registry());
      this.zones.push(
        new Zone({ ...common, ...rules, id: `zone-${i}`, bus, random: seededRandom(1 + i), registry, observer }),
      );
    }
    const started = this.zones.map((zone, i) => zone.start(`${i}`));
    for (let i = 0; i < gateways; i++) {
      const own = { id: `gateway-${i}`, registry: new Registry(), publicUrl: affinity ? `${i}` : undefined };
      this.gateways.push(new Gateway({ ...common, ...own, dial: this.dial, authenticate, maxClients: Infinity }));
      this.gateways[i].start();
    }
    return started;
  }

  /** A link that serialises as gRPC does, and holds each frame until the gateway's stopwatch runs. */
  private readonly dial: DialLink = (address, gatewayId, handler) => {
    const idle = { backlog: () => 0, close: () => {} };
    const zoneEnd = this.zones[Number(address)].accept(gatewayId, {
      ...idle,
      send: (message) => {
        const bytes = Downlink.encode(message).finish();
        this.frames.push(() => handler.message(Downlink.decode(bytes)));
      },
    });
    return { ...idle, send: (message) => zoneEnd.message(message) };
  };
}

export function noCosts(): Costs {
  return { receive: 0, runRules: 0, publish: 0, commit: 0, replicate: 0, frames: 0, acks: 0 };
}
