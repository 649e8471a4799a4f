/** Things that each wait for a tick, in a binary heap. Waiting costs nothing until that tick comes. */
export class Agenda<Item> {
  private readonly heap: { item: Item; tick: number; place: number }[] = [];
  private readonly byItem = new Map<Item, Agenda<Item>['heap'][number]>();

  /** Infinity if nothing waits. */
  get nextTick(): number {
    return this.heap.length > 0 ? this.heap[0].tick : Infinity;
  }

  /** Replaces the tick that the item had. Infinity takes it off. */
  set(item: Item, tick: number): void {
    const { heap, byItem } = this;
    const entry = byItem.get(item);
    if (entry && tick === Infinity) {
      byItem.delete(item);
      const last = heap.pop()!;
      if (last !== entry) this.settle(last, entry.place);
    } else if (entry) {
      entry.tick = tick;
      this.settle(entry, entry.place);
    } else if (tick !== Infinity) {
      const added = { item, tick, place: heap.length };
      byItem.set(item, added);
      this.settle(added, heap.push(added) - 1);
    }
  }

  /** Takes off the earliest item, if it is due. */
  takeDue(tick: number): Item | undefined {
    if (this.nextTick > tick) return undefined;
    const { item } = this.heap[0];
    this.set(item, Infinity);
    return item;
  }

  private settle(entry: Agenda<Item>['heap'][number], from: number): void {
    const { heap } = this;
    let place = from;
    const moveTo = (other: number): void => {
      heap[place] = heap[other];
      heap[place].place = place;
      place = other;
    };
    while (place > 0 && heap[(place - 1) >> 1].tick > entry.tick) moveTo((place - 1) >> 1);
    for (let child = 2 * place + 1; child < heap.length; child = 2 * place + 1) {
      if (child + 1 < heap.length && heap[child + 1].tick < heap[child].tick) child++;
      if (heap[child].tick >= entry.tick) break;
      moveTo(child);
    }
    heap[place] = entry;
    entry.place = place;
  }
}
