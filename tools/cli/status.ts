import { gatewaysIn, waitingIn, zonesIn } from '../../lib/cluster/members.ts';
import { spacesOf } from '../../lib/schema/spaces.ts';
import type { Queues } from '../../lib/store/store.ts';
import { Atlas } from '../../lib/topology/atlas.ts';
import { type DeadLetter, readDeadLetters } from '../../services/host/back-end/dead-letters.ts';
import { deadLetterTable } from './staff.ts';
import { type StoredWorld, withWorld, type WorldFlags } from './stored-world.ts';
import { jsonOf, printable, table } from './terminal.ts';

interface RegionMap {
  columns: number;
  rows: number;
  owners: (string | null)[];
}

interface Status {
  world: string;
  schemaVersion: number;
  tick: number;
  /** The main space's. */
  regions: RegionMap;
  /** The other seamless spaces, by name. */
  spaces: Record<string, RegionMap>;
  /** By space. Those that are stored are kept and deserted, or wait for a zone. */
  instances: Record<string, { open: number; stored: number }>;
  zones: {
    id: string;
    address: string;
    regions: number[];
    instances: number;
    entities: number;
    load: number;
    draining: boolean;
  }[];
  /** What waits in each partition for the others. Null for one whose shard does not answer. */
  partitions: (Queues | null)[];
  /** The zones that wait to patch the world. */
  waiting: string[];
  gateways: { id: string; clients: number }[];
  deadLetters: {
    total: number;
    /** How many of each name are kept. */ kept: Record<string, number>;
    latest: DeadLetter[];
  };
}

const LATEST_DEAD_LETTERS = 10;

export function statusCommand(flags: WorldFlags & { deadLetters?: number }): Promise<void> {
  return withWorld(flags, async (world) => {
    const status = await readStatus(world, flags.deadLetters ?? LATEST_DEAD_LETTERS);
    console.log(flags.json ? jsonOf(status, 2) : describe(status));
  });
}

async function readStatus(
  { store, name: world, schemas: { current } }: StoredWorld,
  deadLetters: number,
): Promise<Status> {
  const state = await store.look();
  const live = zonesIn(state);
  const zones = live.map(({ id, address, instances = {}, entities, load, draining }) => {
    const regions = state.regions.filter(({ zoneId }) => zoneId === id).map(({ region }) => region);
    return { id, address, regions, instances: sum(Object.values(instances)), entities, load, draining };
  });
  const owners = new Map(zones.flatMap(({ id, regions }) => regions.map((region) => [region, id] as const)));
  const [[, regions], ...spaces] = new Atlas(current).grids.map(
    ({ name, columns, rows, first, count }) =>
      [
        name,
        { columns, rows, owners: Array.from({ length: count }, (_, i) => owners.get(first + i) ?? null) },
      ] as const,
  );
  const counts = await store.countInstances().catch((): Record<string, number> => ({}));
  const instances = spacesOf(current).flatMap(([name, space]) => {
    const open = sum(live.map((zone) => zone.instances?.[name] ?? 0));
    return space.instances ? [[name, { open, stored: Math.max(0, (counts[name] ?? 0) - open) }] as const] : [];
  });
  const letters = await readDeadLetters(store);
  const kept = new Map<string, number>();
  for (const { name } of letters) kept.set(name, (kept.get(name) ?? 0) + 1);
  return {
    world,
    schemaVersion: current.version,
    tick: Math.floor((state.worldMs * current.world.tickRate) / 1000),
    regions,
    spaces: Object.fromEntries(spaces),
    instances: Object.fromEntries(instances),
    zones,
    partitions: await store.readQueues(),
    waiting: waitingIn(state).map(({ id }) => id),
    gateways: gatewaysIn(state).map(({ id, clients }) => ({ id, clients })),
    deadLetters: {
      total: state.deadLetters,
      kept: Object.fromEntries(kept),
      latest: letters.slice(Math.max(0, letters.length - deadLetters)),
    },
  };
}

const sum = (counts: number[]): number => counts.reduce((total, count) => total + count, 0);

function queueRow(queues: Queues | null, partition: number): string[] {
  return [
    `${partition}`,
    ...(queues ? [`${queues.depth}`, `${queues.ageMs} ms`, `${queues.broken}`] : ['no answer', '', '']),
  ];
}

function describe({
  world,
  schemaVersion,
  tick,
  regions,
  spaces,
  instances,
  zones,
  partitions,
  waiting,
  gateways,
  deadLetters,
}: Status): string {
  const mapOf = ({ columns, rows, owners }: RegionMap): string => {
    const marks = owners.map((owner) => (owner === null ? '-' : `${zones.findIndex(({ id }) => id === owner) + 1}`));
    return table(Array.from({ length: rows }, (_, row) => marks.slice(row * columns, (row + 1) * columns)));
  };
  const instanceRows = Object.entries(instances).map(([name, { open, stored }]) => [name, `${open}`, `${stored}`]);
  const ifInstances = (cell: string): string[] => (instanceRows.length > 0 ? [cell] : []);
  const zoneRows = zones.map((zone, i) => [
    `${i + 1}`,
    zone.id + (zone.draining ? ' (stopping)' : ''),
    zone.address,
    `${zone.regions.length}`,
    ...ifInstances(`${zone.instances}`),
    `${zone.entities}`,
    `${Math.round(zone.load * 100)}%`,
  ]);

  const kept = Object.entries(deadLetters.kept).map(([name, count]) => `${count} × ${printable(name)}`);
  return [
    `World "${world}", schema version ${schemaVersion}, tick ${tick}`,
    zones.length > 0
      ? table([['#', 'Zone', 'Address', 'Regions', ...ifInstances('Instances'), 'Entities', 'Load'], ...zoneRows])
      : 'No zone is running.',
    ...(waiting.length > 0 ? [`Waiting to patch the world: ${waiting.join(', ')}. See: shardless upgrade`] : []),
    `Regions by zone (- has no live owner):\n${mapOf(regions)}`,
    ...Object.entries(spaces).map(([name, map]) => `Regions of ${name}:\n${mapOf(map)}`),
    ...ifInstances(table([['Instances of', 'Open', 'Stored'], ...instanceRows])),
    ...(partitions.length > 1
      ? [table([['Partition', 'Queued', 'Oldest', 'Stopped queues'], ...partitions.map(queueRow)])]
      : []),
    gateways.length > 0
      ? table([['Gateway', 'Clients'], ...gateways.map(({ id, clients }) => [id, `${clients}`])])
      : 'No gateway is running.',
    `Dead letters: ${deadLetters.total}` +
      (kept.length > 0 ? `. Kept: ${kept.join(', ')}` : '') +
      (deadLetters.latest.length > 0 ? `\n${deadLetterTable(deadLetters.latest)}` : ''),
  ].join('\n\n');
}
