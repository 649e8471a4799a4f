import { type Entities, isUnseen } from '../../../lib/model/entities.ts';
import type { KeyAddress, Target } from '../../../lib/model/identity.ts';
import type { EntityState } from '../../../lib/model/state.ts';
import { IndexList } from '../../../lib/runtime/columns.ts';
import { NO_INDEX } from '../../../lib/runtime/id-index.ts';
import type { Rulebook } from '../rules/rulebook.ts';
import { Avatar } from './avatar.ts';
import type { Changes } from './changes.ts';
import type { AvatarRecord, Carry, Destination } from './stored-shapes.ts';

/** An entity as it came from another owner, or from sleep. */
export interface Newcomer {
  readonly state: EntityState;
  readonly carry: Carry | undefined;
}

/** Who is in a region, and which of them have rules to run. */
export class Residents {
  /** By index. */
  readonly avatars = new Map<number, Avatar>();
  /** Those that may have a rule to run: avatars, kinds with a `tick`, and any whose mail is due. */
  readonly awake = new IndexList();
  /** By index, since the region was last published. */
  readonly newcomers = new Map<number, Newcomer>();
  /** By index: those that leave for another space when the region is next published. They run no more rules here. */
  readonly bound = new Map<number, Destination>();
  private readonly byPlayer = new Map<string, Avatar>();
  /** The first tick of those that have yet to run one. */
  private readonly starting = new Map<number, number>();

  constructor(
    private readonly rulebook: Rulebook,
    readonly entities: Entities,
    private readonly changes: Changes,
  ) {}

  /** NO_INDEX if nobody here has that address. */
  find(address: Exclude<Target, KeyAddress> | null): number {
    if (address === null) return NO_INDEX;
    return typeof address === 'number'
      ? this.entities.find(address)
      : (this.byPlayer.get(address.player)?.index ?? NO_INDEX);
  }

  /** Whether its rules run in every tick. */
  isRestless(index: number): boolean {
    const kind = this.entities.kindOf(index);
    if (isUnseen(this.entities.idOf(index))) return false;
    return this.rulebook.kinds[kind.index].tick !== undefined || kind === this.rulebook.model.avatar;
  }

  /** Whether it is here, and is not bound for another space. */
  stays(index: number): boolean {
    return this.entities.isPresent(index) && (this.bound.size === 0 || !this.bound.has(index));
  }

  hasStarted(index: number, tick: number): boolean {
    if (this.starting.size === 0) return true;
    if ((this.starting.get(index) ?? 0) > tick) return false;
    this.starting.delete(index);
    return true;
  }

  /** Adds an entity that the region's records hold already. */
  add(state: EntityState): number {
    const index = this.entities.add(state);
    if (this.isRestless(index)) this.awake.add(index);
    return index;
  }

  /** Adds one that is new to the world. Its rules run from `firstTick` on. */
  create(state: EntityState, firstTick: number): number {
    const index = this.add(state);
    if (this.isRestless(index)) this.starting.set(index, firstTick);
    this.changes.noteEdit(index);
    return index;
  }

  noteNewcomer(index: number, newcomer: Newcomer): void {
    this.newcomers.set(index, newcomer);
  }

  /** One that has come only to go on is never shown here. */
  passThrough(index: number, destination: Destination): void {
    this.newcomers.delete(index);
    this.bound.set(index, destination);
  }

  makeAvatar(index: number, record: AvatarRecord, tick: number, carry?: Carry): Avatar {
    const avatar = new Avatar(this.rulebook.model, this.entities, index, record, tick, carry);
    this.avatars.set(index, avatar);
    this.byPlayer.set(record.player.id, avatar);
    return avatar;
  }

  remove(index: number, handedOff = false): void {
    const avatar = this.avatars.get(index);
    this.changes.dropEntity(index, avatar);
    this.entities.remove(index);
    this.starting.delete(index);
    this.bound.delete(index);
    if (!avatar) return;
    avatar.leave(handedOff);
    this.avatars.delete(index);
    this.byPlayer.delete(avatar.player.id);
  }

  notePublished(): void {
    if (this.newcomers.size > 0) this.newcomers.clear();
    this.entities.recycle();
  }
}
