import type { Bus } from '../../../lib/bus/bus.ts';
import type { Bounds } from '../../../lib/cluster/region-grid.ts';
import type { Cancel } from '../../../lib/runtime/clock.ts';
import { bordersOf } from '../../../lib/schema/borders.ts';
import { BitWriter } from '../../../lib/wire/bits.ts';
import type { Point } from '../../../lib/wire/space.ts';
import { StreamWriter } from '../../../lib/wire/version-stream.ts';
import type { Environment } from '../environment.ts';
import type { SceneEvent } from '../interest/gateway-link.ts';
import type { Holding } from '../interest/scene.ts';
import { keyframeChannel, summaryChannel, writeTail } from './summary.ts';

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

interface Neighbour {
  readonly index: number;
  readonly reach: Area;
  /** Null while this process owns the neighbour too. */
  stream: { writer: StreamWriter; channel: string; unsubscribe: Cancel } | null;
}

/** One region's summaries: for each neighbour in another process, the entities within its reach. */
export class OutgoingBorders {
  readonly buried: number[] = [];
  private readonly neighbours: Neighbour[];
  private readonly out = new BitWriter();
  private streaming = false;

  constructor(
    private readonly environment: Environment,
    private readonly region: { readonly index: number; readonly epoch: number },
  ) {
    const { grid, model } = environment;
    const { reach } = bordersOf(model.spec);
    this.neighbours = grid
      .neighbours(region.index)
      .map((index) => ({ index, reach: new Area(grid.bounds(index), reach, model.space.finePerUnit), stream: null }));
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
    for (const { stream } of this.neighbours) {
      if (!stream) continue;
      const tail = { events: events.filter(({ id }) => stream.writer.find(id)), buried: this.buried };
      stream.writer.writePacket(this.out.reset(), tick);
      writeTail(this.out, tail);
      const summary = this.out.finish();
      bytes += summary.length;
      bus.publish(stream.channel, summary);
    }
    this.buried.length = 0;
    if (bytes > 0) this.environment.metrics.borderBytes.inc(bytes);
  }

  close(): void {
    for (const { stream } of this.neighbours) stream?.unsubscribe();
  }

  private open(bus: Bus, neighbour: number): Neighbour['stream'] {
    const { index, epoch } = this.region;
    // Numbered from the tick, so that a stream that starts again in one epoch is not taken for the one before.
    const writer = new StreamWriter(this.environment.model, epoch, this.environment.scene.tick);
    const unsubscribe = bus.subscribe(keyframeChannel(index, neighbour), () => writer.requestKeyframe());
    return { writer, channel: summaryChannel(index, neighbour), unsubscribe };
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
