import type { KindModel, Model } from '../model/model.ts';
import { type AnyEntity, selfMaker, States } from '../model/state.ts';
import { FINE_PER_STEP, type Point, type Units } from '../model/units.ts';
import type { NumberedInput } from '../protocol/inputs.ts';
import { findById } from '../replication/version.ts';
import type { Values } from '../schema/spec.ts';
import { raiseLater } from './emitter.ts';
import { assignFields } from './fields.ts';
import type { Applied } from './history.ts';
import { distanceBetween, drawAt, FadingError, ORIGIN, shifted } from './smoothing.ts';

export type Move = (self: AnyEntity, input: AnyEntity, dt: number) => void;

/** A correction of more than this long at full speed, and two ticks at least, is a teleport, and is not smoothed. */
const TELEPORT_MS = 100;

/** An avatar's fine position and fields. */
interface Pose extends Point {
  readonly values: Values;
}

/** Runs the avatar ahead of the server: its last known state, and then every input that the server has yet to apply. */
export class Prediction {
  /** How often the server disagreed by more than the precision. */
  corrections = 0;
  private readonly states = new States();
  private self: AnyEntity | null = null;
  private kind!: KindModel;
  /** The avatar after the input numbered `through`. */
  private pose: Pose | null = null;
  private through = 0;
  /** The pose rests on an exact position. */
  private exact = false;
  private failed = false;
  private leaps = 0;
  /** The drawn avatar glides from one point to a goal, which it reaches when the next input is due. */
  private glide: { from: Point; fromAt: number; goal: Pose; dueAt: number } | null = null;
  private readonly error = new FadingError();

  constructor(
    private readonly model: Model,
    private readonly move: Move,
  ) {}

  reconcile(snapshot: Applied, selfId: number, units: Units, inputs: readonly NumberedInput[], now: number): void {
    const version = findById(snapshot.versions, selfId);
    if (!version) return;
    if (this.self?.id !== selfId || this.kind !== version.kind) {
      this.self = selfMaker((this.kind = version.kind), this.model.units)(this.states, 0, selfId);
    }
    // A teleport is not a mistake of the prediction's, and nothing leads to it.
    const before = version.track.leaps === this.leaps && units === this.states.units ? this.pose : null;
    [this.leaps, this.states.units] = [version.track.leaps, units];
    const position = shifted(version.track.fineAt(snapshot.tick), snapshot.offset ?? ORIGIN, ORIGIN);
    this.pose = { ...position, values: [...version.values, ...snapshot.owned!] };
    this.through = snapshot.inputAck;
    for (const input of inputs) this.apply(input);

    const { pose, glide } = this;
    const distance = before ? distanceBetween(before, pose) : 0;
    if (this.exact && distance > FINE_PER_STEP) this.corrections++;
    this.exact = snapshot.offset !== null;
    const teleportDistance = Math.max(2, this.model.ticksIn(TELEPORT_MS)) * this.model.units.longestStride;
    if (!before || !glide || distance > teleportDistance) {
      this.glide = { from: pose, fromAt: now, goal: pose, dueAt: now };
      this.error.clear();
    } else if (distance > 0) {
      glide.from = shifted(glide.from, pose, before);
      glide.goal = { ...shifted(glide.goal, pose, before), values: glide.goal.values };
      this.error.absorb(before, pose, now);
    }
  }

  apply({ number, values }: NumberedInput): void {
    if (number <= this.through || !this.pose) return;
    this.pose = this.step(this.pose, values);
    this.through = number;
  }

  /**
   * Points the drawn avatar at its goal. An `upcoming` input has been set but not yet numbered: aiming a tick further,
   * at where that will lead, is what answers a key at once.
   */
  aim(now: number, nextInputAt: number, upcoming: Values | null): void {
    if (!this.pose || !this.glide) return;
    // A little slack, so that a timer that is late does not make the avatar stop for a moment.
    const dueAt = nextInputAt + this.model.tickMs * (upcoming ? 1.2 : 0.2);
    const goal = upcoming ? this.step(this.pose, upcoming) : this.pose;
    this.glide = { from: this.glidedTo(now), fromAt: now, goal, dueAt };
  }

  draw(entity: AnyEntity, now: number): void {
    if (!this.glide) return;
    assignFields(entity, this.kind.all, this.glide.goal.values);
    drawAt(entity, this.error.apply(this.glidedTo(now), now), this.states.units!);
  }

  private glidedTo(now: number): Point {
    const { from, fromAt, goal, dueAt } = this.glide!;
    return now >= dueAt ? goal : shifted(from, goal, from, (now - fromAt) / (dueAt - fromAt));
  }

  /** As on the server, a call that throws changes nothing. */
  private step(pose: Pose, input: Values): Pose {
    const { states } = this;
    states.set(0, pose, pose.values);
    states.before = pose.values;
    states.open = 0;
    try {
      this.move(this.self!, this.model.input.named(input), 1 / this.model.spec.world.tickRate);
      return { ...states.pointOf(0), values: states.values[0] };
    } catch (error) {
      if (!this.failed) raiseLater(error);
      this.failed = true;
      return pose;
    } finally {
      states.open = -1;
    }
  }
}
