export type MapKey = number | string;

/** A weight-balanced tree turns when one side has over this many times the other's weight. */
const LOPSIDED = 3;

interface Node<V> {
  readonly key: MapKey;
  readonly value: V;
  readonly left: Tree<V>;
  readonly right: Tree<V>;
  readonly size: number;
}

type Tree<V> = Node<V> | null;

/** `before` is undefined for a key that is new, and `after` for one that has gone. */
export type MapChange<V> = [key: MapKey, after: V | undefined, before: V | undefined];

/** Numbers by value, and strings by their UTF-8 bytes. Keys of different types are never equal. */
export function compareKeys(a: MapKey, b: MapKey): number {
  if (a === b) return 0;
  if (typeof a !== 'string' || typeof b !== 'string') return a < b ? -1 : 1;
  let i = 0;
  while (a.charCodeAt(i) === b.charCodeAt(i)) i++;
  return (a.codePointAt(i) ?? -1) - (b.codePointAt(i) ?? -1);
}

/**
 * A map field's value, in order of key. It never changes: an edit makes another that shares all but a path with it. So
 * a call is undone by keeping the old one, and what differs between two is found without looking at the rest.
 */
export class SortedMap<V> implements ReadonlyMap<MapKey, V> {
  constructor(
    private readonly root: Tree<V> = null,
    /** On its way to a client, which must not show it yet. */
    readonly incomplete = false,
  ) {}

  /** The keys must differ. It sorts `entries`. */
  static of<V>(entries: [MapKey, V][]): SortedMap<V> {
    entries.sort(([a], [b]) => compareKeys(a, b));
    const build = (first: number, end: number): Tree<V> => {
      if (first === end) return null;
      const middle = (first + end) >>> 1;
      return join({ key: entries[middle][0], value: entries[middle][1] }, build(first, middle), build(middle + 1, end));
    };
    return new SortedMap(build(0, entries.length));
  }

  get size(): number {
    return sizeOf(this.root);
  }

  get(key: MapKey): V | undefined {
    let node = this.root;
    while (node && node.key !== key) node = compareKeys(key, node.key) < 0 ? node.left : node.right;
    return node?.value;
  }

  has(key: MapKey): boolean {
    return this.get(key) !== undefined;
  }

  /** Undefined deletes the key. */
  with(key: MapKey, value: V | undefined): SortedMap<V> {
    return new SortedMap(put(this.root, key, value));
  }

  marked(incomplete: boolean): SortedMap<V> {
    return incomplete === this.incomplete ? this : new SortedMap(this.root, incomplete);
  }

  /** From the first key that is not before `from`. */
  *entries(from?: MapKey): Generator<[MapKey, V], undefined> {
    const path: Node<V>[] = [];
    for (let node = this.root; node || path.length > 0; node = node.right) {
      while (node) {
        const skips: boolean = from !== undefined && compareKeys(node.key, from) < 0;
        if (!skips) path.push(node);
        node = skips ? node.right : node.left;
      }
      node = path.pop()!;
      if (!node) return;
      yield [node.key, node.value];
    }
  }

  *keys(): Generator<MapKey, undefined> {
    for (const [key] of this) yield key;
  }

  *values(): Generator<V, undefined> {
    for (const [, value] of this) yield value;
  }

  forEach(visit: (value: V, key: MapKey, map: this) => void, thisArgument?: unknown): void {
    for (const [key, value] of this) visit.call(thisArgument, value, key, this);
  }

  [Symbol.iterator](): Generator<[MapKey, V], undefined> {
    return this.entries();
  }

  /** What leads from `old` to this one, in order of key. */
  *changesSince(old: SortedMap<V>, same: (a: V, b: V) => boolean): Generator<MapChange<V>> {
    // What is left of each tree, with its first part on top. A part of size 0 is one entry.
    const [theirs, ours] = [old.root, this.root].map((root) => (root ? [root] : []));
    while (theirs.length + ours.length > 0) {
      const [a, b] = [theirs.at(-1), ours.at(-1)];
      if (a !== b && (a?.size || b?.size)) {
        // Where the trees have one shape, what they share is left out at once.
        const alike = a?.size && b?.size && a.key === b.key;
        if (alike || (a?.size ?? 0) >= (b?.size ?? 0)) unfold(theirs, alike ? b : undefined);
        else unfold(ours);
        if (alike) unfold(ours, a);
        continue;
      }
      const order = a && b ? compareKeys(a.key, b.key) : a ? -1 : 1;
      const [before, after] = [order > 0 ? undefined : theirs.pop(), order < 0 ? undefined : ours.pop()];
      if (before && after && (before === after || same(before.value, after.value))) continue;
      yield [(after ?? before)!.key, after?.value, before?.value];
    }
  }

  toJSON(): [MapKey, V][] {
    return [...this];
  }

  [Symbol.for('nodejs.util.inspect.custom')](): Map<MapKey, V> {
    return new Map(this);
  }
}

function unfold<V>(parts: Node<V>[], twin?: Node<V>): void {
  const { key, value, left, right } = parts.pop()!;
  if (right && right !== twin?.right) parts.push(right);
  if (value !== twin?.value) parts.push({ key, value, left: null, right: null, size: 0 });
  if (left && left !== twin?.left) parts.push(left);
}

function sizeOf(tree: Tree<unknown>): number {
  return tree ? tree.size : 0;
}

function join<V>({ key, value }: { key: MapKey; value: V }, left: Tree<V>, right: Tree<V>): Node<V> {
  return { key, value, left, right, size: sizeOf(left) + sizeOf(right) + 1 };
}

/** Joins two sides, one of which has just gained or lost an entry. */
function balance<V>(top: Node<V>, left: Tree<V>, right: Tree<V>): Node<V> {
  const outweighs = (a: Tree<V>, b: Tree<V>, times: number): boolean => sizeOf(a) + 1 > times * (sizeOf(b) + 1);
  if (outweighs(right, left, LOPSIDED)) {
    const { left: inner, right: outer } = right!;
    if (outweighs(outer, inner, 1 / 2)) return join(right!, join(top, left, inner), outer);
    return join(inner!, join(top, left, inner!.left), join(right!, inner!.right, outer));
  }
  if (!outweighs(left, right, LOPSIDED)) return join(top, left, right);
  const { right: inner, left: outer } = left!;
  if (outweighs(outer, inner, 1 / 2)) return join(left!, outer, join(top, inner, right));
  return join(inner!, join(left!, outer, inner!.left), join(top, inner!.right, right));
}

function put<V>(node: Tree<V>, key: MapKey, value: V | undefined): Tree<V> {
  if (!node) return value === undefined ? null : join({ key, value }, null, null);
  const { left, right } = node;
  const order = compareKeys(key, node.key);
  if (order < 0) return balance(node, put(left, key, value), right);
  if (order > 0) return balance(node, left, put(right, key, value));
  if (value !== undefined) return join({ key, value }, left, right);
  if (!left || !right) return left ?? right;
  let next = right;
  while (next.left) next = next.left;
  return balance(next, left, put(right, next.key, undefined));
}
