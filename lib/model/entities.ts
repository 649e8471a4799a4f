import { grown } from '../runtime/columns.ts';
import { IdIndex } from '../runtime/id-index.ts';
import type { Values } from '../schema/spec.ts';
import type { Identity } from './identity.ts';
import type { KindModel, Model } from './model.ts';
import { type AnyEntity, detach, type EntityState, type MakeSelf, States } from './state.ts';

const NO_VALUES: Values = [];

/** One that nobody sees has an id that only its region knows, below zero. */
export const isUnseen = (id: number): boolean => id < 0;

/** Some entities, in columns. Each has an index, which is used again after it has been removed and `recycle` has run. */
export class Entities {
  readonly states = new States();
  /** x, y and z of each, as they were when it was last published. */
  settled = new Float64Array(0);
  private readonly index = new IdIndex();
  /** A kind's index. */
  private kinds = new Uint16Array(0);
  private present = new Uint8Array(0);
  /** Made when a rule first needs one. */
  private readonly selves: (AnyEntity | undefined)[] = [];
  private readonly removed: number[] = [];
  /** By index, for those that are unseen. */
  private readonly identities = new Map<number, Identity>();

  constructor(
    private readonly model: Model,
    /** By kind. */
    private readonly makers: readonly MakeSelf[],
  ) {}

  get size(): number {
    return this.index.size;
  }

  /** Every index is below this. */
  get end(): number {
    return this.index.end;
  }

  /** NO_INDEX if it is not here. */
  find(id: number): number {
    return this.index.find(id);
  }

  isPresent(index: number): boolean {
    return this.present[index] === 1;
  }

  idOf(index: number): number {
    return this.index.ids[index];
  }

  identityOf(index: number): Identity {
    const id = this.idOf(index);
    return isUnseen(id) ? (this.identities.get(index) ?? id) : id;
  }

  /** Says who an unseen one is. */
  identify(index: number, identity: Identity): void {
    this.identities.set(index, identity);
    this.selves[index] = undefined;
  }

  kindOf(index: number): KindModel {
    return this.model.kinds.list[this.kinds[index]];
  }

  selfOf(index: number): AnyEntity {
    return (this.selves[index] ??= this.makers[this.kinds[index]](this.states, index, this.identityOf(index)));
  }

  stateOf(index: number): EntityState {
    const { x, y, z } = this.states.pointOf(index);
    return { id: this.idOf(index), kind: this.kindOf(index), x, y, z, values: this.states.values[index] };
  }

  *indices(): Generator<number> {
    for (let index = 0; index < this.end; index++) if (this.isPresent(index)) yield index;
  }

  add(state: EntityState): number {
    const index = this.index.add(state.id);
    if (index >= this.kinds.length) this.grow(this.index.capacity);
    this.states.set(index, state, state.values);
    this.kinds[index] = state.kind.index;
    this.present[index] = 1;
    this.selves[index] = undefined;
    this.settle(index);
    return index;
  }

  /** Makes room for this many in all, at one go. */
  reserve(count: number): void {
    this.index.reserve(count);
    if (this.index.capacity > this.kinds.length) this.grow(this.index.capacity);
  }

  /** Its state can still be read, until `recycle`. */
  remove(index: number): void {
    const self = this.selves[index];
    if (self) detach(self);
    this.index.remove(index);
    this.present[index] = 0;
    this.removed.push(index);
  }

  recycle(): void {
    while (this.removed.length > 0) {
      const index = this.removed.pop()!;
      this.selves[index] = undefined;
      this.states.values[index] = NO_VALUES;
      this.identities.delete(index);
      this.index.release(index);
    }
  }

  /** Takes its position as the one that the next tick starts from. */
  settle(index: number): void {
    const { positions } = this.states;
    for (let at = 3 * index; at < 3 * index + 3; at++) this.settled[at] = positions[at];
  }

  private grow(capacity: number): void {
    this.states.positions = grown(this.states.positions, 3 * capacity);
    this.settled = grown(this.settled, 3 * capacity);
    this.kinds = grown(this.kinds, capacity);
    this.present = grown(this.present, capacity);
  }
}
