import { basename } from 'node:path';
import { runColyseus } from './colyseus.ts';
import { judgeDecoding, runDecoding } from './csharp/decoding.ts';
import { runShardless } from './shardless.ts';
import { fixed, fraction, multiple, type Verdict } from './verdicts.ts';
import type { Workload } from './workloads.ts';

export const UDP_LOSS = 0.02;
const ticks = 200;
const DETAIL = [
  { beyond: 15, precision: 0.05 },
  { beyond: 30, precision: 0.2 },
];
/** The parts of Colyseus's bytes that a known recording may take, on a WebSocket and on UDP. */
const TARGETS: Record<string, [number, number] | undefined> = { quake: [5, 2.1], juelich: [8, 3.3] };

const replay = (file: string): Workload => ({ name: 'replay', size: 2000, file });

/** The scenarios that each recording gets. */
export const REPLAYS = {
  shardless: (file: string) => runShardless(replay(file), { ticks }),
  lossy: (file: string) => runShardless(replay(file), { ticks, loss: UDP_LOSS }),
  detail: (file: string) => runShardless({ ...replay(file), detail: DETAIL }, { ticks }),
  decoding: (file: string) => runDecoding(replay(file)),
  colyseus: (file: string) => runColyseus(replay(file), ticks, false),
  tracks: (file: string) => runColyseus(replay(file), ticks, true),
};

export type ReplayName = keyof typeof REPLAYS;
export type Replay = { name: string } & { [Name in ReplayName]: Awaited<ReturnType<(typeof REPLAYS)[Name]>> };

export const nameOf = (file: string): string => basename(file).replace(/(\.csv)?(\.gz)?$/i, '');

export function judgeReplay({ name, shardless, lossy, detail, decoding, colyseus, tracks }: Replay): Verdict[] {
  const [parts, lossyParts] = TARGETS[name] ?? [];
  return [
    fraction(`Bytes against Colyseus, ${name}`, shardless.bytes, colyseus.bytes, parts),
    fraction(`The same on UDP at 2% loss, ${name}`, lossy.bytes, colyseus.bytes, lossyParts),
    fraction(`Replication µs against Colyseus, ${name}`, shardless.micros, colyseus.micros),
    multiple(`Bytes with interest.detail, ${name}`, detail.bytes, shardless.bytes),
    multiple(`µs with interest.detail, ${name}`, detail.micros, shardless.micros),
    ...Object.values(judgeDecoding(name, decoding)),
    { what: `Upstream, ${name}`, measured: `${fixed(shardless.upstreamBytes)} bytes` },
    {
      what: `Colyseus with hand-written tracks, ${name}`,
      measured: `${fixed(tracks.bytes)} bytes, ${fixed(tracks.micros)} µs`,
    },
  ];
}
