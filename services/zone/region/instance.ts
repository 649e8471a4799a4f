import type { Model } from '../../../lib/model/model.ts';
import type { SpaceSpec } from '../../../lib/schema/spec.ts';
import { type Claimed, type InstanceState, LIMITS } from '../../../lib/store/store.ts';

/** One that has just been loaded waits this long for what has woken it. */
const ARRIVAL_MS = 1000;

/** When an instance closes, or is stored. */
export class Instance {
  /** One that has `failed` could not be populated, and turns back whoever arrives. */
  state: 'open' | 'closed' | 'failed' = 'open';
  /** What the store should know of it has changed. */
  isUnsaved = false;
  /** It has been deserted for long enough to be stored, or it has closed and is empty. */
  ending: InstanceState['ending'];
  /** The first tick at which that may change by itself. */
  nextTick = 0;
  /** Since when it has had no avatar, or if it is kept no mail either. */
  private desertedTick: number | null = null;
  private awaitsUntil = 0;
  private isAskedToClose = false;
  private readonly lingerTicks: number;

  constructor(
    private readonly model: Model,
    private readonly settings: NonNullable<SpaceSpec['instances']>,
  ) {
    this.lingerTicks = Math.ceil((1000 * settings.lingerSeconds) / model.tickMs);
  }

  start({ closed, note }: Pick<Claimed, 'closed' | 'note'>, firstTick: number): void {
    if (closed) this.state = 'closed';
    if (note && !this.settings.keep) this.desertedTick = Number(note);
    this.awaitsUntil = firstTick + this.model.ticksIn(ARRIVAL_MS);
  }

  /** Whether its key still means this one. */
  get admits(): boolean {
    return this.state === 'open' && !this.isAskedToClose;
  }

  /** It closes after this tick's rules, so that none of them is caught out. */
  askToClose(): void {
    this.isAskedToClose = true;
  }

  close(state: 'closed' | 'failed' = 'closed'): void {
    if (this.state !== 'open') return;
    this.state = state;
    this.isUnsaved = true;
  }

  /** Something has come from its inbox. */
  noteArrival(): void {
    this.awaitsUntil = 0;
    this.ending = undefined;
  }

  /** After a tick's rules. `isUsed` says that mail has been handled in it, or that it is watched. */
  review(tick: number, isOccupied: boolean, isUsed: boolean, firstLetterTick: number): void {
    const { keep } = this.settings;
    const before = this.desertedTick;
    this.desertedTick = isOccupied ? null : keep && isUsed ? tick : (before ?? tick);
    this.isUnsaved ||= !keep && this.desertedTick !== before;
    this.nextTick =
      this.desertedTick === null ? Infinity : Math.max(this.awaitsUntil, this.desertedTick + this.lingerTicks);
    if (keep && isUsed && !isOccupied) this.nextTick = Math.max(this.nextTick, tick + this.model.ticksIn(ARRIVAL_MS));
    const isOver = tick >= this.nextTick;
    if (this.isAskedToClose || (isOver && !keep)) this.close();
    // With a letter due sooner than this, its alarm would ring at once.
    const isNeeded = firstLetterTick <= tick + this.model.ticksIn(2 * LIMITS.alarmLeadMs);
    this.ending = isOver && this.state === 'open' && !isNeeded ? 'stored' : undefined;
  }

  /** After `review`, if it has closed. */
  noteClosing(tick: number, isEmpty: boolean): void {
    this.nextTick = 0;
    this.ending = isEmpty && tick >= this.awaitsUntil ? 'deleted' : undefined;
  }

  /** For a commit. */
  take(): InstanceState {
    this.isUnsaved = false;
    return { closed: this.state !== 'open', note: this.desertedTick?.toString() };
  }
}
