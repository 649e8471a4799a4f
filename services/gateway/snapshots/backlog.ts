import type { Model } from '../../../lib/model/model.ts';
import { FINE_PER_TRACK } from '../../../lib/model/units.ts';
import { findById, type Version } from '../../../lib/replication/version.ts';
import type { Emitters } from './emitters.ts';
import type { Difference } from './difference.ts';

/** Keeps the nearest entity's priority finite, as a share of the interest radius. */
const NEAREST = 0.02;
/** An error of this share of the interest radius doubles an edit's priority. */
const NOTICEABLE_ERROR = 0.01;
const MAX_ERROR_FACTOR = 4;
/** An edit's index shares a double with its priority, so that a typed array can sort them. */
const INDICES = 2 ** 20;
/** The avatar's rank. No other edit reaches it, however long it has waited. */
const SELF_RANK = 2 ** 32;
/** Added to the rank of an entity whose event waits for it. */
const EMITTER_RANK = 2 ** 31;

interface Waiting {
  readonly id: number;
  /** The tick at which the client was last sent it, or had it right. */
  since: number;
  /** What it was sent then, if that may still be on its way. Null is a leave. */
  sent: Version | null | undefined;
}

/** The edits that one client's budget has not had room for, and how long each has waited. */
export class Backlog {
  /** One for each edit of the difference last ranked. */
  private waiting: Waiting[] = [];

  constructor(
    private readonly model: Model,
    /** By kind. */
    private readonly weights: readonly number[],
  ) {}

  clear(): void {
    if (this.waiting.length > 0) this.waiting = [];
  }

  /** The edits worth sending, the client's own avatar first, then the emitters, and then the most urgent. */
  rank(
    difference: Difference,
    selfId: number,
    tick: number,
    baselineTick: number,
    emitters: Emitters | null,
  ): number[] {
    this.follow(difference, tick);
    const self = findById(difference.current, selfId);
    const keys = new Float64Array(difference.count);
    let count = 0;
    for (let edit = 0; edit < difference.count; edit++) {
      const { id, since, sent } = this.waiting[edit];
      const onItsWay = sent === difference.versionOf(edit) && since > baselineTick;
      const emitted = emitters?.has(id);
      if (onItsWay && id !== selfId && !emitted) continue;
      // Waiting counts twice over, so that the far and dull are late but never starved.
      const priority = (tick - since) ** 2 * this.urgency(difference, edit, self, tick);
      const rank =
        id === selfId ? SELF_RANK : Math.min(EMITTER_RANK - 1, Math.ceil(priority * 16)) + (emitted ? EMITTER_RANK : 0);
      keys[count++] = rank * INDICES + edit;
    }
    return Array.from(keys.subarray(0, count).sort().reverse(), (key) => key % INDICES);
  }

  noteSent(difference: Difference, edit: number, tick: number): void {
    this.waiting[edit].since = tick;
    this.waiting[edit].sent = difference.versionOf(edit);
  }

  private follow(difference: Difference, tick: number): void {
    const before = this.waiting;
    this.waiting = [];
    for (let edit = 0, next = 0; edit < difference.count; edit++) {
      const id = difference.idOf(edit);
      while (next < before.length && before[next].id < id) next++;
      this.waiting.push(
        next < before.length && before[next].id === id ? before[next] : { id, since: tick - 1, sent: undefined },
      );
    }
  }

  private urgency(difference: Difference, edit: number, self: Version | undefined, tick: number): number {
    const { spec, units } = this.model;
    const radius = (spec.interest.radius * units.finePerUnit) / FINE_PER_TRACK;
    const version = difference.versionOf(edit);
    const old = this.waiting[edit].sent ?? difference.oldOf(edit);
    const known = version ?? old!;
    const error = version && old ? distance(version, old, tick) / radius / NOTICEABLE_ERROR : 1;
    const nearness = 1 / (NEAREST + (self ? distance(known, self, tick) / radius : 1)) ** 2;
    return this.weights[known.kind.index] * nearness * Math.min(1 + error, MAX_ERROR_FACTOR);
  }
}

function distance({ track: a }: Version, { track: b }: Version, tick: number): number {
  return Math.sqrt((a.xAt(tick) - b.xAt(tick)) ** 2 + (a.yAt(tick) - b.yAt(tick)) ** 2);
}
