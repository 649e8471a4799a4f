import type { Bus } from '../../../lib/cluster/bus/bus.ts';
import type { Bounds } from '../../../lib/topology/atlas.ts';
import type { Cancel } from '../../../lib/runtime/clock.ts';
import { bordersOf } from '../../../lib/schema/borders.ts';
import { BitWriter } from '../../../lib/model/bits.ts';
import type { Point } from '../../../lib/model/space.ts';
import { StreamWriter } from '../../../lib/replication/version-stream.ts';
import type { Environment } from '../environment.ts';
import type { SceneEvent } from '../interest/scene-event.ts';
import type { Holding } from '../interest/scene.ts';
import { keyframeChannel, summaryChannel, writeTail, type SummaryTail } from './summary.ts';

/** A rectangle in fine units. */
export class Area {
  private readonly left: number;
  private readonly top: number;
  private readonly right: number;
  private readonly bottom: number;

  constructor({ x, y, width, height }: Bounds, grownBy: number, finePerUnit: number) {
    this.left = (x - grownBy) * finePerUnit;
    this.top = (y - grownBy) * finePerUnit;
    this.right = (x + width + grownBy) * finePerUnit;
    this.bottom = (y + height + grownBy) * finePerUnit;
  }

  contains({ x, y }: Point): boolean {
    return x >= this.left && x <= this.right && y >= this.top && y <= this.bottom;
  }
}

interface Stream {
  readonly writer: StreamWriter;
  readonly channel: string;
  readonly unsubscribe: Cancel;
}

interface Neighbour {
  readonly index: number;
  readonly reach: Area;
  /** See `SummaryTail.passed`. */
  readonly passed: number[];
  /** Null while this process owns the neighbour too. */
  stream: Stream | null;
}

/** One region's summaries: for each neighbour in another process, the entities within its reach. */
export class OutgoingBorders {
  readonly buried: number[] = [];
  private readonly neighbours: Neighbour[];
  private readonly out = new BitWriter();
  private streaming = false;
  private sentTick = 0;

  constructor(
    private readonly environment: Environment,
    private readonly region: { readonly index: number; readonly epoch: number },
  ) {
    const { grid, model } = environment;
    const { reach } = bordersOf(model.spec);
    this.neighbours = grid.neighbours(region.index).map((index) => ({
      index,
      reach: new Area(grid.bounds(index), reach, model.space.finePerUnit),
      passed: [],
      stream: null,
    }));
  }

  /** Notes where an entity is now. */
  place(holding: Holding, at: Point): void {
    if (!this.streaming) return;
    let reaches = 0;
    for (let i = 0; i < this.neighbours.length; i++) {
      const { stream, reach } = this.neighbours[i];
      if (stream !== null && reach.contains(at)) reaches |= 1 << i;
    }
    if (reaches !== holding.reaches) this.change(holding, reaches, false);
  }

  /** Notes an arrived entity's first move. A neighbour that it moves away from would otherwise never hear of it. */
  arrive(id: number, from: Point, to: Point): void {
    for (const { stream, reach, passed } of this.neighbours) {
      if (stream !== null && reach.contains(from) && !reach.contains(to)) passed.push(id);
    }
  }

  /** Takes a departed entity from the neighbours that its destination is out of reach of. */
  narrow(holding: Holding, destination: Point): void {
    let { reaches } = holding;
    this.neighbours.forEach(({ reach }, i) => {
      if (!reach.contains(destination)) reaches &= ~(1 << i);
    });
    if (reaches !== holding.reaches) this.change(holding, reaches, false);
  }

  remove(holding: Holding, despawned: boolean): void {
    if (holding.reaches !== 0) this.change(holding, 0, despawned);
  }

  /** Starts and ends streams to match who owns the neighbours. `published` lists the region's entities. */
  connect(bus: Bus, isForeign: (region: number) => boolean, published: () => { holding: Holding; at: Point }[]): void {
    if (this.neighbours.every(({ index, stream }) => isForeign(index) === (stream !== null))) return;
    let kept = 0;
    this.neighbours.forEach((neighbour, i) => {
      if (!isForeign(neighbour.index)) {
        neighbour.stream?.unsubscribe();
        neighbour.stream = null;
      } else if (neighbour.stream) kept |= 1 << i;
      else neighbour.stream = this.open(bus, neighbour.index);
    });
    this.streaming = this.neighbours.some(({ stream }) => stream !== null);
    for (const { holding, at } of published()) {
      holding.reaches &= kept;
      this.place(holding, at);
    }
  }

  /** A summary goes out every tick, even an empty one: its readers wait for it. */
  send(bus: Bus, tick: number, events: readonly SceneEvent[]): void {
    let bytes = 0;
    this.sentTick = tick;
    for (const { stream, passed, reach } of this.neighbours) {
      if (!stream) continue;
      // An entity that ended or went on as it arrived was never in the stream, but may have been seen in the tick before.
      const heard = events.filter(
        ({ id, unseen }) =>
          stream.writer.find(id) ||
          (unseen ? reach.contains(unseen.track.fineAt(tick)) : this.buried.includes(id) || passed.includes(id)),
      );
      const tail = { events: heard, buried: this.buried, passed };
      bytes += this.publish(bus, stream, tail);
      passed.length = 0;
    }
    this.buried.length = 0;
    if (bytes > 0) this.environment.metrics.borderBytes.inc(bytes);
  }

  close(): void {
    for (const { stream } of this.neighbours) stream?.unsubscribe();
  }

  private open(bus: Bus, neighbour: number): Stream {
    const { index, epoch } = this.region;
    // Numbered from the tick, so that a stream that starts again in one epoch is not taken for the one before.
    const writer = new StreamWriter(this.environment.model, epoch, this.environment.scene.tick);
    const unsubscribe = bus.subscribe(keyframeChannel(index, neighbour), () => {
      writer.requestKeyframe();
      // At once, because a neighbour's new owner is holding this tick's frames for it.
      this.environment.metrics.borderBytes.inc(this.publish(bus, stream, { events: [], buried: [], passed: [] }));
    });
    const stream = { writer, channel: summaryChannel(index, neighbour), unsubscribe };
    return stream;
  }

  /** Returns the summary's size in bytes. */
  private publish(bus: Bus, { writer, channel }: Stream, tail: SummaryTail): number {
    writer.writePacket(this.out.reset(), this.sentTick);
    writeTail(this.out, this.environment.model, tail, this.sentTick);
    const summary = this.out.finish();
    bus.publish(channel, summary);
    return summary.length;
  }

  private change(holding: Holding, reaches: number, despawned: boolean): void {
    const { id } = holding.body;
    this.neighbours.forEach(({ stream }, i) => {
      const now = reaches & (1 << i);
      if (now === (holding.reaches & (1 << i))) return;
      if (now) stream!.writer.hold(id, holding);
      else stream!.writer.release(id, despawned);
    });
    holding.reaches = reaches;
  }
}
