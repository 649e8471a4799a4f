import type { Redis } from 'ioredis';
import type { Address } from './url.ts';

/** Redis's defaults, for a service that forbids CONFIG. */
const SETTINGS = {
  'cluster-node-timeout': 15_000,
  'cluster-replica-validity-factor': 10,
  'repl-ping-replica-period': 10,
  'repl-timeout': 60,
};

export interface Shard {
  /** First and last slots, by turns. */
  slots: number[];
  primary: Address;
  /** How many of its replicas could be promoted. */
  replicas: number;
}

export interface Topology {
  shards: Shard[];
  nodes: Address[];
}

type Fields = Record<string, unknown>;

/**
 * How long after its last sign of life a replica could still be promoted. It may take `repl-timeout` to notice that it
 * is cut off, and its data then counts as fresh for as long as Redis's own rule says.
 */
export async function readPromotableMs(client: Redis): Promise<number> {
  const given = await client.config('GET', ...Object.keys(SETTINGS)).then(fieldsOf, (): Fields => ({}));
  const [timeoutMs, factor, pingSeconds, silenceSeconds] = Object.entries(SETTINGS).map(([name, usual]) =>
    Number(given[name] ?? usual),
  );
  return factor === 0 ? Infinity : 1000 * (silenceSeconds + pingSeconds) + timeoutMs * (factor + 1);
}

/** As one node has it, which is at `asked`. */
export async function readTopology(
  client: Redis,
  asked: Address,
  tls: boolean,
  promotableMs: number,
): Promise<Topology> {
  const listed = ((await client.call('cluster', 'shards')) as unknown[]).map(fieldsOf);
  const nodesOf = (shard: Fields): Fields[] => (shard.nodes as unknown[]).map(fieldsOf);
  const addressOf = (node: Fields): Address => ({
    host: ['', '?'].includes(`${node.endpoint ?? ''}`) ? asked.host : `${node.endpoint}`,
    port: Number((tls && node['tls-port']) || node.port),
  });
  const hasFailed = ({ health }: Fields): boolean => `${health}`.startsWith('fail');
  const silences = listed.flatMap(nodesOf).some(hasFailed) ? await readSilences(client) : new Map<unknown, number>();
  // One that is 'loading' has never synced, as a primary that was deposed and started again, and Redis would not promote it.
  const counts = (node: Fields): boolean =>
    node.role === 'replica' && node.health !== 'loading' && (silences.get(node.id) ?? 0) < promotableMs;
  const shards = listed.flatMap((shard) => {
    const nodes = nodesOf(shard);
    const primaries = nodes.filter(({ role }) => role === 'master');
    const primary = primaries.find((node) => !hasFailed(node)) ?? primaries[0];
    const slots = (shard.slots as unknown[]).map(Number);
    return primary && slots.length > 0
      ? { slots, primary: addressOf(primary), replicas: nodes.filter(counts).length }
      : [];
  });
  return {
    shards,
    nodes: listed
      .flatMap(nodesOf)
      .filter((node) => !hasFailed(node))
      .map(addressOf),
  };
}

/** By id: for how long each node that has failed has been silent. One that this node has never heard counts as silent for 0. */
async function readSilences(client: Redis): Promise<Map<unknown, number>> {
  const [text, [seconds]] = await Promise.all([client.call('cluster', 'nodes') as Promise<string>, client.time()]);
  const lines = text
    .trim()
    .split('\n')
    .map((line) => line.split(' '));
  const failed = lines.filter(([, , flags]) => flags.split(',').includes('fail'));
  return new Map(
    failed.map(([id, , , , pingSent, pongAt]) => [
      id,
      1000 * Number(seconds) - (Number(pongAt) || Number(pingSent) || 1000 * Number(seconds)),
    ]),
  );
}

function fieldsOf(reply: unknown): Fields {
  if (!Array.isArray(reply)) return reply as Fields;
  return Object.fromEntries(reply.flatMap((name: string, i) => (i % 2 === 0 ? [[name, reply[i + 1] as unknown]] : [])));
}
