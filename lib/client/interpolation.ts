import type { KindModel, Model } from '../model/model.ts';
import type { AnyEntity } from '../model/state.ts';
import type { Point, Units } from '../model/units.ts';
import { findById, type Version, type VersionList } from '../replication/version.ts';
import { empty } from '../runtime/arrays.ts';
import { clamp, EMPTY_MAP, isIncomplete } from '../schema/values.ts';
import { dropFields } from './fields.ts';
import { distanceBetween, drawAt, FadingError, shifted } from './smoothing.ts';
import { Timeline } from './timeline.ts';

/** When snapshots fail, entities go on along their tracks for this long, and then wait. */
const EXTRAPOLATION_MS = 100;
const KEPT_MS = 1000;
const TURN = 2 * Math.PI;

interface Frame {
  readonly tick: number;
  readonly versions: VersionList;
  /** Those of its space. */
  readonly units: Units;
}

interface Figure {
  readonly entity: AnyEntity;
  readonly error: FadingError;
  /** Where it was last put, before its error. */
  point: Point;
  kind: KindModel;
  leaps?: number;
  pass: number;
}

/** Draws entities a little in the past, between two snapshots. */
export class Interpolation {
  readonly figures = new Map<number, Figure>();
  /** The tick that was last drawn, and when. */
  tick = 0;
  drawnAt = -Infinity;
  private readonly timeline: Timeline;
  private frames: Frame[] = [];
  private pass = 0;
  /** The newest frame, if the last drawing went beyond it. */
  private guessedFrom: Frame | null = null;

  constructor(private readonly model: Model) {
    this.timeline = new Timeline(model.tickMs);
  }

  get oldestTick(): number {
    return this.frames[0].tick;
  }

  add(frame: Frame, selfId: number, now: number): void {
    const { frames, figures } = this;
    const moved = frame.units !== frames[0]?.units;
    this.timeline.observe(frame.tick, now, moved);
    if (moved) {
      for (const id of figures.keys()) if (id !== selfId) figures.delete(id);
      this.guessedFrom = null;
    }
    // A client that never draws, such as a bot, keeps no past.
    if (moved || this.drawnAt === -Infinity || frames[frames.length - 1].tick >= frame.tick) empty(frames);
    frames.push(frame);
    while (frames.length > 2 && frames[1].tick < frame.tick - this.model.ticksIn(KEPT_MS)) frames.shift();
  }

  draw(now: number): void {
    const { frames, model } = this;
    const newest = frames[frames.length - 1];
    if (this.guessedFrom && this.guessedFrom !== newest) this.absorbGuesses(now);
    const wanted = this.timeline.tickAt(now);
    const limit = newest.tick + EXTRAPOLATION_MS / model.tickMs;
    this.tick = clamp(wanted, frames[0].tick, limit);
    this.drawnAt = now;
    this.guessedFrom = this.tick > newest.tick ? newest : null;

    const [from, to] = this.framesAround(this.tick);
    const pass = ++this.pass;
    for (const version of from.versions) {
      const figure = this.figureOf(version);
      const next = to && findById(to.versions, version.id);
      figure.pass = pass;
      if (figure.leaps !== version.track.leaps) figure.error.clear();
      figure.leaps = version.track.leaps;
      figure.point = this.pointOf(version, from, to, this.tick);
      drawAt(figure.entity, figure.error.apply(figure.point, now), from.units);
      drawFields(figure.entity, version, next, to ? (this.tick - from.tick) / (to.tick - from.tick) : 0);
    }
    for (const [id, figure] of this.figures) if (figure.pass !== pass) this.figures.delete(id);
  }

  /** What was drawn on a guess moves over to the truth gradually, unless it teleported. */
  private absorbGuesses(now: number): void {
    const { model, frames } = this;
    const reach = model.units.longestStride * (frames[frames.length - 1].tick - this.guessedFrom!.tick);
    // As of the moment of the last drawing, which is later than its tick if that had reached the limit.
    const tick = clamp(
      this.timeline.tickAt(now) - (now - this.drawnAt) / model.tickMs,
      this.tick,
      frames[frames.length - 1].tick,
    );
    if (now - this.drawnAt > KEPT_MS || tick < frames[0].tick) return;
    const [from, to] = this.framesAround(tick);
    for (const version of from.versions) {
      const figure = this.figures.get(version.id);
      const truth = this.pointOf(version, from, to, tick);
      if (figure && distanceBetween(figure.point, truth) <= reach)
        figure.error.absorb(figure.point, truth, this.drawnAt);
    }
  }

  private framesAround(tick: number): [Frame, Frame | undefined] {
    const index = this.frames.findLastIndex((frame) => frame.tick <= tick);
    return [this.frames[index], this.frames[index + 1]];
  }

  private pointOf({ id, track }: Version, from: Frame, to: Frame | undefined, tick: number): Point {
    const next = to && findById(to.versions, id);
    if (!next) return track.fineAt(Math.min(tick, from.tick + EXTRAPOLATION_MS / this.model.tickMs));
    const start = track.fineAt(from.tick);
    const end = next.track.fineAt(to.tick);
    const ticks = to.tick - from.tick;
    const teleported =
      track.leaps !== next.track.leaps || distanceBetween(start, end) > 1.05 * this.model.units.longestStride * ticks;
    return teleported ? start : shifted(start, end, start, (tick - from.tick) / ticks);
  }

  private figureOf({ id, kind }: Version): Figure {
    let figure = this.figures.get(id);
    if (figure?.entity.kind !== kind.name) {
      figure = {
        entity: { id, kind: kind.name },
        kind,
        error: new FadingError(),
        point: { x: 0, y: 0, z: 0 },
        pass: 0,
      };
      this.figures.set(id, figure);
    }
    if (figure.kind !== kind) dropFields(figure.entity, figure.kind, kind.shown);
    figure.kind = kind;
    return figure;
  }
}

/** Angles turn by the short way. Every other field changes with its snapshot. */
function drawFields(entity: AnyEntity, { kind, values }: Version, next: Version | undefined, share: number): void {
  const { names, specs } = kind.shown;
  for (let i = 0; i < names.length; i++) {
    let value = values[i];
    if (next?.kind === kind && specs[i].type === 'angle' && next.values[i] !== value) {
      const turn = (((next.values[i] as number) - (value as number) + 1.5 * TURN) % TURN) - TURN / 2;
      value = ((value as number) + turn * share + TURN) % TURN;
    }
    entity[names[i]] = isIncomplete(value) ? (entity[names[i]] ?? EMPTY_MAP) : value;
  }
}
