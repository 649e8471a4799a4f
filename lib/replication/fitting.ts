import { FINE_PER_STEP, FINE_PER_TRACK, type Point } from '../model/units.ts';
import { toOrigin, toSteps, type Track, type Writable } from './track.ts';

// How a zone chooses tracks. A client only follows them.

const RESIDUAL = { x: 0, y: 0, z: 0 };

/** Whether a track is within the precision of a fine position, on every axis. */
export function fitsAt(track: Track, tick: number, at: Point): boolean {
  return (
    Math.abs(track.xAt(tick) * FINE_PER_TRACK - at.x) < FINE_PER_STEP &&
    Math.abs(track.yAt(tick) * FINE_PER_TRACK - at.y) < FINE_PER_STEP &&
    Math.abs(track.zAt(tick) * FINE_PER_TRACK - at.z) < FINE_PER_STEP
  );
}

/** Makes a scratch track `old`, with the smallest residual that brings it within a grain of a fine position. */
export function followTo(scratch: Track, old: Track, tick: number, to: Point, grain: number): Track {
  RESIDUAL.x = Math.trunc((to.x / FINE_PER_STEP - toSteps(old.xAt(tick))) / grain);
  RESIDUAL.y = Math.trunc((to.y / FINE_PER_STEP - toSteps(old.yAt(tick))) / grain);
  RESIDUAL.z = Math.trunc((to.z / FINE_PER_STEP - toSteps(old.zAt(tick))) / grain);
  return scratch.correct(old, tick, RESIDUAL, grain);
}

/** Makes a scratch track the line of an entity that has just moved between two fine positions, and will go on so. */
export function aimAlong(scratch: Track, tick: number, from: Point, to: Point, leaps: number): Track {
  const track = scratch as Writable<Track>;
  track.leaps = leaps;
  track.since = tick;
  track.x = toOrigin(to.x);
  track.y = toOrigin(to.y);
  track.z = toOrigin(to.z);
  track.vx = Math.floor((to.x - from.x) / FINE_PER_TRACK + 0.5);
  track.vy = Math.floor((to.y - from.y) / FINE_PER_TRACK + 0.5);
  track.vz = Math.floor((to.z - from.z) / FINE_PER_TRACK + 0.5);
  return scratch;
}
