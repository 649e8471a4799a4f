import { seededRandom, type Random } from '../lib/runtime/random.ts';
import type { DetailLevel } from '../lib/schema/spec.ts';
import { readRecording, type Recording } from './recording.ts';

export const TICK_RATE = 20;
export const RADIUS = 50;
export const PRECISION = 0.01;
export const STATES = ['idle', 'walk', 'fight', 'cast'] as const;

const STRIDE = 5 / TICK_RATE;
const IN_VIEW = 100;
const CROWD_SIDE = 35;
const TURN = 2 * Math.PI;

/** In a melee, a crowd steers. Replay follows a recording of people. */
export type WorkloadName = 'roam' | 'steer' | 'crowd' | 'melee' | 'replay';

export interface Workload {
  name: WorkloadName;
  /** Entities in all. */
  size: number;
  /** The first so many are players, and the first so many move. Default: all. */
  players?: number;
  movers?: number;
  /** For replay: the recording's file. */
  file?: string;
  /** Turns `interest.detail` on. */
  detail?: readonly DetailLevel[];
}

export interface Walker {
  x: number;
  y: number;
  heading: number;
  hp: number;
  /** An index into `STATES`. */
  state: number;
  /** Radians a tick. */
  turn: number;
  legTicks: number;
}

/** A recorded track, and how it has been placed and turned. */
interface Playback {
  points: Recording[number];
  next: number;
  x: number;
  y: number;
  angle: number;
}

export function sideOf({ name, size }: Workload): number {
  return name === 'crowd' || name === 'melee' ? CROWD_SIDE : Math.sqrt((size * Math.PI * RADIUS ** 2) / IN_VIEW);
}

export function newWalker(side: number, random: Random): Walker {
  return { x: random() * side, y: random() * side, heading: random() * TURN, hp: 100, state: 0, turn: 0, legTicks: 0 };
}

/** One tick in the life of a walker. It lives in legs of 20 to 80 ticks, and bounces off the world's edge. */
export function advance(walker: Walker, name: WorkloadName, side: number, random: Random): void {
  const steers = name === 'steer' || name === 'melee';
  if (--walker.legTicks <= 0) {
    walker.legTicks = 20 + Math.floor(random() * 61);
    if (steers) walker.turn = ((random() * 2 - 1) * 2) / TICK_RATE;
    walker.state = steers || random() < 0.75 ? 1 : 0;
    if (!steers && walker.state === 1) walker.heading = random() * TURN;
  }
  if (random() < 0.01) walker.hp = Math.floor(random() * 101);
  if (walker.state === 0 || name === 'replay') return;
  let heading = walker.heading + walker.turn;
  const x = walker.x + Math.cos(heading) * STRIDE;
  const y = walker.y + Math.sin(heading) * STRIDE;
  if (x < 0 || x > side) heading = Math.PI - heading;
  if (y < 0 || y > side) heading = -heading;
  walker.x = x < 0 ? -x : x > side ? 2 * side - x : x;
  walker.y = y < 0 ? -y : y > side ? 2 * side - y : y;
  walker.heading = ((heading % TURN) + TURN) % TURN;
}

export function headingByte({ heading }: Walker): number {
  return Math.round((heading / TURN) * 256) % 256;
}

/** The same history for every contender. */
export class Trace {
  readonly side: number;
  readonly walkers: Walker[];
  /** By walker: how many steps ago it jumped to the start of another track. */
  readonly sinceJump: number[];
  private readonly random = seededRandom(7);
  private readonly recording: Recording | undefined;
  private readonly playbacks: Playback[] = [];

  constructor(readonly workload: Workload) {
    const { random } = this;
    this.side = sideOf(workload);
    this.walkers = Array.from({ length: workload.size }, () => newWalker(this.side, random));
    this.sinceJump = this.walkers.map(() => Infinity);
    this.recording = workload.file === undefined ? undefined : readRecording(workload.file);
    // So that the legs are out of step with one another from the first tick.
    for (let i = 0; i < 200; i++) this.step();
  }

  step(): void {
    const { name, size, movers = size } = this.workload;
    for (let i = 0; i < movers; i++) advance(this.walkers[i], name, this.side, this.random);
    for (let i = 0; this.recording && i < movers; i++) this.replay(i, this.recording);
  }

  /** One track follows another, each placed and turned at random. The world's edge mirrors it. */
  private replay(index: number, recording: Recording): void {
    const { random, side } = this;
    const walker = this.walkers[index];
    let playback = this.playbacks[index];
    this.sinceJump[index]++;
    if (!playback || playback.next === playback.points.length) {
      const points = recording[Math.floor(random() * recording.length)];
      const next = playback ? 0 : Math.floor(random() * points.length);
      playback = this.playbacks[index] = {
        points,
        next,
        x: random() * side,
        y: random() * side,
        angle: random() * TURN,
      };
      this.sinceJump[index] = 0;
    }
    const [start, { x, y, heading }] = [playback.points[0], playback.points[playback.next++]];
    const [cos, sin] = [Math.cos(playback.angle), Math.sin(playback.angle)];
    const folded = (value: number): number => ((value % (2 * side)) + 2 * side) % (2 * side);
    const u = folded(playback.x + (x - start.x) * cos - (y - start.y) * sin);
    const v = folded(playback.y + (x - start.x) * sin + (y - start.y) * cos);
    const turned = u > side ? Math.PI - heading - playback.angle : heading + playback.angle;
    walker.x = u > side ? 2 * side - u : u;
    walker.y = v > side ? 2 * side - v : v;
    walker.heading = (((v > side ? -turned : turned) % TURN) + TURN) % TURN;
  }
}
