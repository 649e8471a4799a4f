import { homeOf } from '../../../lib/cluster/targets.ts';
import { isKeyAddress, targetNamed } from '../../../lib/model/identity.ts';
import { SetupError } from '../../../lib/runtime/errors.ts';
import { instanceNamed } from '../../../lib/schema/spaces.ts';
import type { SchemaSpec } from '../../../lib/schema/spec.ts';
import type { Partitions } from '../../../lib/store/partitions.ts';
import { STORE_FORMAT } from '../../../lib/store/store.ts';
import type { Item, KeyType, WorldKeys } from './world-keys.ts';

/** What only running zones and gateways need, or is worked out afresh. */
const DROPPED = new Set(
  'leases members waiting hosts orphaned heirs hosted offers summons changes journal outgoing queue cursors trimmed trails ended instanceCounts'.split(
    ' ',
  ),
);
/** The fields of partition 0's hash that last. */
const WORLD_FIELDS = new Set('schemaHash schemaText era revision birthMs worldMs nextId droppedOutputs'.split(' '));
/** The owner of an open instance that waits for a zone. */
const NOBODY = '';

interface RegionRecord {
  epoch: number;
  version?: number;
  owner?: string;
  name?: string;
  closed?: boolean;
  note?: string;
}

/** Says where each stored item belongs, under other partitions. The queues must be empty. */
export class Relocation {
  /** New partitions: by player, where the avatar sleeps; by avatar, its name's home; and by old partition and name, a key's. */
  private readonly sleepers = new Map<string, number>();
  private readonly nameHomes = new Map<string, number>();
  private readonly keyHomes = new Map<string, number>();
  /** By partition, name and field: what is counted or summed up over the old partitions. */
  private readonly totals = new Map<string, Item>();
  private readonly strings = new Set<string>();

  constructor(
    private readonly from: Partitions,
    private readonly to: Partitions,
    readonly spec: SchemaSpec,
  ) {}

  /** Reads what says where other items go. */
  async survey(keys: WorldKeys): Promise<void> {
    const { to } = this;
    const each = (pattern: string, take: (item: Item) => unknown): Promise<void> =>
      keys.read(this.from.spec.tags, pattern, (items) => items.forEach(take));
    await each('avatars', ({ field, value }) => this.sleepers.set(field, to.ofRegion(parseInt(value) || 0)));
    await each('players', ({ field, value }) =>
      this.nameHomes.set(`${(JSON.parse(value) as unknown[])[0] as string}`, to.ofName(field)),
    );
    await each('traces:*', ({ partition, name, field }) =>
      this.keyHomes.set(`${partition} ${field}`, this.homeOf(subjectOf(name))),
    );
  }

  /** To be called once for each item. */
  place(item: Item): Item[] {
    const { to } = this;
    const { partition, name, field, value } = item;
    const [kind, subject] = [name.split(':')[0], subjectOf(name)];
    const at = (target: number): Item[] => [{ ...item, partition: target }];
    if (DROPPED.has(kind)) return [];
    switch (kind) {
      case 'world':
        if (field === 'lastInstance')
          for (const each of to.all) this.total(each, 'world', field, (last) => Math.max(last, Number(value)));
        return partition === 0 && WORLD_FIELDS.has(field) ? at(0) : [];
      case 'shelvedSpaces':
        return partition === 0 ? at(0) : [];
      case 'log':
      case 'groups':
      case 'deadNames':
        return at(0);
      case 'marks':
      case 'starts':
        return field.startsWith('log:')
          ? at(0)
          : field.startsWith('inbox:')
            ? at(to.ofRegion(Number(subjectOf(field))))
            : [];
      case 'regions':
        return this.from.ofRegion(Number(field)) === partition ? this.placeRegion(item) : [];
      case 'instances':
        return this.placeInstance(item);
      case 'instanceIds':
        return at(to.ofRegion(Number(value)));
      case 'rows':
      case 'inbox':
        return at(to.ofRegion(Number(subject)));
      case 'unread':
      case 'alarms':
        return at(to.ofRegion(parseInt(field)));
      case 'directory':
        return value.startsWith('>') ? [] : this.placeEntity(item);
      case 'players':
      case 'keyed':
        return at(this.homeOf(field));
      case 'avatars':
        return at(this.sleepers.get(field)!);
      case 'mailbox':
        return at(this.sleepers.get(subject) ?? to.ofName(subject));
      case 'history':
      case 'traces':
        return at(this.homeOf(subject));
      case 'answer':
        return at(to.ofTicket(subject));
      case 'key':
        return this.placeKey(item);
      default:
        throw new SetupError(
          `The world has a key named ${JSON.stringify(name)}, which is none of Shardless's. Delete it or rename it.`,
        );
    }
  }

  /** What is left to write, once every item has been placed. */
  finish(): Item[] {
    for (const partition of this.to.all) this.total(partition, 'world', 'format', () => STORE_FORMAT);
    return [...this.totals.values()];
  }

  /** By what `nameOf` gives, or @ and a region. */
  private homeOf(name: string): number {
    if (name.startsWith('@')) return this.to.ofRegion(Number(name.slice(1)));
    const target = targetNamed(name);
    return isKeyAddress(target) ? this.to.ofRegion(homeOf(target, this)) : this.to.ofTarget(target);
  }

  /** Nobody owns it, and partition 0 lists it. */
  private placeRegion(item: Item): Item[] {
    const record = JSON.parse(item.value) as RegionRecord | [number, unknown, number | null];
    const { epoch, version } = Array.isArray(record) ? { epoch: record[0], version: record[2] ?? undefined } : record;
    const value = JSON.stringify({ epoch, version, mark: 0 });
    return [...new Set([this.to.ofRegion(Number(item.field)), 0])].map((partition) => ({ ...item, partition, value }));
  }

  private placeInstance(item: Item): Item[] {
    const { epoch, version, owner, name, closed, note } = JSON.parse(item.value) as RegionRecord;
    const partition = this.to.ofRegion(Number(item.field));
    const record = { epoch, version, name, closed, note, mark: 0 };
    this.total(partition, 'instanceCounts', instanceNamed(name!, 0).name, (count) => count + 1);
    if (owner === undefined) return [{ ...item, partition, value: JSON.stringify(record) }];
    this.total(partition, 'world', 'openInstances', (count) => count + 1);
    this.total(partition, 'orphaned', NOBODY, () => 0, 'zset');
    return [
      { ...item, partition, value: JSON.stringify({ ...record, owner: NOBODY, loading: true }) },
      { ...item, partition, name: `hosted:${NOBODY}`, type: 'zset', value: '0' },
    ];
  }

  /** The home of its id points to it, and so does that of its player's name. */
  private placeEntity(item: Item): Item[] {
    const { to } = this;
    const { field: id, value: place } = item;
    const partition = place.startsWith('"')
      ? (this.sleepers.get(place) ?? to.ofName(place))
      : to.ofRegion(Number(place));
    const homes = [...new Set([to.ofId(Number(id)), this.nameHomes.get(id) ?? partition])].filter(
      (home) => home !== partition,
    );
    const trail = homes.map((home) => `,${home},`).join('');
    return [
      { ...item, partition },
      ...homes.map((home) => ({ ...item, partition: home, value: `>${partition}` })),
      ...(trail ? [{ ...item, partition, name: 'trails', value: trail }] : []),
    ];
  }

  /** An idempotency key goes with its target. Format 1 did not note that, so each partition gets those. */
  private placeKey(item: Item): Item[] {
    const { strings } = this;
    const home = this.keyHomes.get(`${item.partition} ${item.name}`);
    return (home === undefined ? this.to.all : [home])
      .filter((partition) => !strings.has(`${partition} ${item.name}`) && strings.add(`${partition} ${item.name}`))
      .map((partition) => ({ ...item, partition }));
  }

  private total(
    partition: number,
    name: string,
    field: string,
    next: (known: number) => number,
    type: KeyType = 'hash',
  ): void {
    const key = `${partition} ${name} ${field}`;
    const value = `${next(Number(this.totals.get(key)?.value ?? 0))}`;
    this.totals.set(key, { partition, name, type, field, value, expiresAt: -1 });
  }
}

const subjectOf = (name: string): string => name.slice(name.indexOf(':') + 1);
