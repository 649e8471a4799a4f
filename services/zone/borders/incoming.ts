import type { Bus } from '../../../lib/cluster/bus/bus.ts';
import type { Cancel } from '../../../lib/runtime/clock.ts';
import { BitReader, WireError } from '../../../lib/model/bits.ts';
import { readPacketHeader, StreamReader, type PacketHeader } from '../../../lib/replication/version-stream.ts';
import type { Version } from '../../../lib/replication/version.ts';
import type { Environment } from '../environment.ts';
import type { SceneEvent } from '../interest/scene-event.ts';
import type { Holding } from '../interest/scene.ts';
import { keyframeChannel, readTail, SILENT_TICKS, summaryChannel } from './summary.ts';

/** Summaries that wait for their tick. When there are more, they are dropped and a keyframe mends the gap. */
const MAX_WAITING = 64;
const ASK_AGAIN_TICKS = 2;
/** An older epoch is believed again after this much silence, since Redis may have lost the claim that ended it. */
const FORGOTTEN_EPOCH_TICKS = 10;
const NO_PAYLOAD = new Uint8Array();

export type Hear = (tick: number, events: readonly SceneEvent[]) => void;

interface Ghost {
  /** As the stream last had it. The holding has a stopped copy while the neighbour is silent. */
  version: Version;
  readonly holding: Holding;
}

/** The ghosts that one foreign region shows to one of ours. */
export class IncomingBorder {
  /** It has had a keyframe, and every summary since. */
  synced = false;
  private readonly reader: StreamReader<Ghost>;
  private readonly waiting: { header: PacketHeader; source: BitReader }[] = [];
  private readonly unsubscribe: Cancel;
  private newest = { epoch: 0, tick: 0 };
  private appliedEpoch: number | null = null;
  private appliedTick = -Infinity;
  private askedTick = -Infinity;
  private stopped = false;

  constructor(
    private readonly environment: Environment,
    private readonly bus: Bus,
    readonly from: number,
    readonly to: number,
    private readonly firstTick: number,
    onSummary: () => void,
  ) {
    const { scene, model } = environment;
    this.reader = new StreamReader<Ghost>(model, {
      add: (version) => ({ version, holding: scene.hold(version, from) }),
      change: (ghost, version) => scene.update(ghost.holding, (ghost.version = version)),
      drop: (ghost, despawned) => scene.release(ghost.holding, despawned),
    });
    this.unsubscribe = bus.subscribe(summaryChannel(from, to), (payload) => {
      this.guard(() => this.receive(payload));
      onSummary();
    });
  }

  /** Whether the summary of this tick is worth waiting for. */
  awaits(tick: number): boolean {
    const heard = this.waiting.at(-1)?.header.tick ?? this.appliedTick;
    // A region has just changed hands, and the keyframe that hides this from its viewers is on its way.
    if (!this.synced && tick === this.firstTick)
      return heard < tick || !this.waiting.some(({ header }) => header.keyframe);
    return this.synced && heard < tick && tick - heard <= SILENT_TICKS;
  }

  isCurrent(tick: number): boolean {
    return this.synced && this.appliedTick >= tick;
  }

  /** Applies the summaries up to a tick, and passes their events to `hear`. */
  apply(tick: number, hear: Hear): void {
    while (this.waiting.length > 0 && this.waiting[0].header.tick <= tick) {
      const { header, source } = this.waiting.shift()!;
      this.guard(() => this.applyOne(header, source, hear));
    }
    this.setStopped(tick - this.appliedTick >= SILENT_TICKS);
    if (this.synced || tick - this.askedTick < ASK_AGAIN_TICKS) return;
    this.askedTick = tick;
    this.bus.publish(keyframeChannel(this.from, this.to), NO_PAYLOAD);
  }

  /** Stops listening. The caller now has the ghosts to release. */
  close(): Holding[] {
    this.unsubscribe();
    return [...this.reader.rows.values()].map((ghost) => ghost.holding);
  }

  private receive(payload: Uint8Array): void {
    const source = new BitReader(payload);
    const header = readPacketHeader(source);
    if (header.epoch < this.newest.epoch && header.tick < this.newest.tick + FORGOTTEN_EPOCH_TICKS) return;
    this.newest = header;
    if (this.waiting.push({ header, source }) <= MAX_WAITING) return;
    this.environment.metrics.overflows.inc({ queue: 'summaries' });
    this.waiting.splice(0, MAX_WAITING);
  }

  private applyOne(header: PacketHeader, source: BitReader, hear: Hear): void {
    if (!this.reader.follows(header)) return this.loseSync();
    if (header.epoch !== (this.appliedEpoch ?? header.epoch)) this.environment.scene.doubt(header.tick);
    this.appliedEpoch = header.epoch;
    this.reader.readRows(source, header);
    const tail = readTail(source, this.environment.model, header.tick);
    if (tail.events.length > 0) hear(header.tick, tail.events);
    for (const id of tail.buried) this.environment.scene.overrule(id, header.tick, true);
    for (const id of tail.passed) this.environment.scene.overrule(id, header.tick, false);
    this.synced = true;
    this.appliedTick = header.tick;
    // What this summary changed walks again, so the rest must be looked at afresh.
    this.setStopped(false);
  }

  private setStopped(stopped: boolean): void {
    if (stopped === this.stopped) return;
    this.stopped = stopped;
    for (const { holding, version } of this.reader.rows.values()) {
      const shown = stopped ? version.stoppedAt(this.appliedTick + SILENT_TICKS) : version;
      this.environment.scene.update(holding, shown, !stopped);
    }
  }

  private guard(read: () => void): void {
    try {
      read();
    } catch (error) {
      if (!(error instanceof WireError)) throw error;
      this.environment.logger.warn({ from: this.from, cause: error.message }, 'a border summary could not be read');
      this.loseSync();
    }
  }

  private loseSync(): void {
    if (this.synced) this.environment.metrics.resyncs.inc();
    this.synced = false;
  }
}
