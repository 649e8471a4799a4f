import { Registry } from 'prom-client';
import { MemoryBus } from '../lib/cluster/bus/memory-bus.ts';
import type { DialLink } from '../lib/cluster/link/link.ts';
import { viewOf } from '../lib/replication/version.ts';
import { silentLogger } from '../lib/runtime/logger.ts';
import { seededRandom } from '../lib/runtime/random.ts';
import { loadLua, type Lua } from '../lib/store/memory/lua.ts';
import { MemoryStore } from '../lib/store/memory-store.ts';
import { Downlink } from '../proto/generated/link.ts';
import { Gateway } from '../services/gateway/gateway.ts';
import { authenticator } from '../services/gateway/sessions/identity.ts';
import { Zone } from '../services/zone/zone.ts';
import { VirtualClock } from '../tools/testing/virtual-clock.ts';
import type { Seen } from './check.ts';
import { traceGame } from './game.ts';
import { Player } from './player.ts';
import { TICK_RATE, type Trace } from './workloads.ts';

const TICK_MS = 1000 / TICK_RATE;
/** A world's ids outgrow V8's small integers within minutes, and a young one would flatter the figures. */
const WORLD_AGE_MS = 30 * 24 * 3600 * 1000;

const authenticate = authenticator(async (token) => ({ sub: token }), false);

/** Milliseconds of real time in one tick: the zone's phases, then the gateway's frames and its ACKs. */
export type Costs = Record<'receive' | 'runRules' | 'publish' | 'commit' | 'replicate' | 'frames' | 'acks', number>;

/** The production zone and gateways in one thread, on a virtual clock, with a stopwatch around each part. */
export class Rig {
  readonly players: Player[] = [];
  readonly gateways: Gateway[] = [];
  private readonly clock = new VirtualClock();
  private readonly ids: number[] = [];
  private readonly random = seededRandom(2);
  private indexOfId = new Map<number, number>();
  private readonly zone: Zone;
  private frames: (() => void)[] = [];
  private costs = noCosts();
  private mark = 0;

  private constructor(
    lua: Lua,
    readonly trace: Trace,
    gateways: number,
    affinity: boolean,
  ) {
    const { clock } = this;
    let ageMs = 0;
    const common = { store: new MemoryStore(lua, () => clock.now() + ageMs), clock, logger: silentLogger };
    void common.store.reserveIds(1);
    ageMs = WORLD_AGE_MS;
    const fail = (error: unknown): never => {
      throw error;
    };
    this.zone = new Zone({
      ...common,
      id: 'zone',
      game: traceGame(trace, this.ids),
      bus: new MemoryBus(),
      random: seededRandom(1),
      registry: new Registry(),
      observer: {
        beforePhase: () => (this.mark = performance.now()),
        afterPhase: (phase) => (this.costs[phase] += performance.now() - this.mark),
      },
      onRuleError: fail,
      onFatal: fail,
    });
    for (let i = 0; i < gateways; i++) {
      const own = { id: `gateway-${i}`, registry: new Registry(), publicUrl: affinity ? `${i}` : undefined };
      this.gateways.push(new Gateway({ ...common, ...own, dial: this.dial, authenticate, maxClients: Infinity }));
    }
  }

  static async start(trace: Trace, gateways = 1, affinity = false): Promise<Rig> {
    const rig = new Rig(await loadLua(), trace, gateways, affinity);
    const started = rig.zone.start('zone');
    for (const gateway of rig.gateways) gateway.start();
    await rig.clock.advance(TICK_MS / 2);
    for (let i = 0; i < 20; i++) await rig.tick(false);
    await started;
    return rig;
  }

  connect(index: number, decodes: boolean, loss = 0): Player {
    const player = new Player(
      index,
      this.zone.parts.model,
      this.gateways.map(({ accept }) => accept),
      decodes,
      { loss, random: this.random },
    );
    this.players.push(player);
    return player;
  }

  get lastTick(): number {
    return this.zone.ticker.tick;
  }

  /** Runs one tick. The trace stands still unless `moving`. */
  async tick(moving = true): Promise<Costs> {
    this.costs = noCosts();
    if (moving) this.trace.step();
    await this.clock.advance(TICK_MS);
    let start = performance.now();
    for (const deliver of this.frames.splice(0)) deliver();
    this.costs.frames = performance.now() - start;

    const updates = this.players.map((player) => player.prepare(this.lastTick, this.trace.walkers[player.index]));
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
    const { units } = this.zone.parts.model;
    const view = new Map<number, Seen>();
    for (const version of latest?.versions ?? []) {
      const seen = viewOf(version, latest!.tick, units) as unknown as Seen;
      view.set(this.indexOfId.get(version.id)!, { ...seen, heading: Math.round((seen.heading / (2 * Math.PI)) * 256) });
    }
    return view;
  }

  /** A link that serialises as gRPC does, and holds each frame until the gateway's stopwatch runs. */
  private readonly dial: DialLink = (_address, gatewayId, handler) => {
    const idle = { backlog: () => 0, close: () => {} };
    const zoneEnd = this.zone.accept(gatewayId, {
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
