import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isSnapshot } from '../../lib/protocol/snapshot.ts';
import { Rig } from '../rig.ts';
import { SAMPLED_CLIENTS, WARM_UP_TICKS } from '../shardless.ts';
import { quantile } from '../statistics.ts';
import { fixed, multiple, type Verdict } from '../verdicts.ts';
import { TICK_RATE, Trace, type Workload } from '../workloads.ts';
import { assemblyOf, build, dotnet } from './dotnet.ts';
import { Follower } from './follower.ts';

const TICKS = 400;
/** The first half let each compiler do its work. */
const ROUNDS = 200;

interface Decoded {
  /** For one snapshot, in each round. */
  micros: number[];
  /** Of every position at the end, and of the listeners' calls, which shows that both did the same work. */
  sum: number;
}

export interface Decoding {
  csharpMicros: number;
  javascriptMicros: number;
  /** The ticks of the last round that had no enter, and what C# allocated in them. */
  calmTicks: number;
  calmBytes: number;
}

/** Both SDKs take the same recorded messages, up to their entities and listeners. */
export async function runDecoding(workload: Workload): Promise<Decoding> {
  const recordings = await record(workload);
  build('bench/csharp');
  const folder = mkdtempSync(join(tmpdir(), 'shardless-decoding-'));
  try {
    const lines = recordings.map((messages) => messages.map((bytes) => Buffer.from(bytes).toString('hex')).join(' '));
    writeFileSync(join(folder, 'messages'), lines.join('\n'));
    const output = dotnet(assemblyOf('Shardless.Bench'), join(folder, 'messages'), `${WARM_UP_TICKS}`, `${ROUNDS}`);
    const csharp = JSON.parse(output) as Decoded & Pick<Decoding, 'calmTicks' | 'calmBytes'>;
    const javascript = decode(recordings);
    if (Math.abs(csharp.sum - javascript.sum) > 1e-3) throw new Error('the two SDKs have decoded different things');
    const [csharpMicros, javascriptMicros] = [csharp, javascript].map(({ micros }) =>
      quantile(micros.slice(ROUNDS / 2), 0.5),
    );
    return { csharpMicros, javascriptMicros, calmTicks: csharp.calmTicks, calmBytes: csharp.calmBytes };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

export function judgeDecoding(name: string, run: Decoding): Record<'time' | 'memory', Verdict> {
  return {
    time: multiple(`Decoding µs in C# against JavaScript, ${name}`, run.csharpMicros, run.javascriptMicros, 1),
    memory: {
      what: `Allocated by C# in ticks without an enter, ${name}`,
      measured: `${fixed(run.calmBytes)} bytes in ${fixed(run.calmTicks)} ticks`,
      target: '0',
      met: run.calmBytes === 0 && run.calmTicks > 0,
    },
  };
}

async function record(workload: Workload): Promise<Uint8Array[][]> {
  const rig = await Rig.start(new Trace(workload));
  for (let i = 0; i < SAMPLED_CLIENTS; i++) rig.connect(i, true).recording = [];
  for (let i = 0; i < WARM_UP_TICKS + TICKS; i++) await rig.tick();
  return rig.players.map(({ recording }) => recording!);
}

function decode(recordings: Uint8Array[][]): Decoded {
  const decoded: Decoded = { micros: [], sum: 0 };
  while (decoded.micros.length < ROUNDS) {
    let [ms, count, sum] = [0, 0, 0];
    for (const messages of recordings) {
      const follower = new Follower(undefined, true);
      for (const name of ['enter', 'change', 'leave'] as const) follower.events.on(name, () => void sum++);
      let start = 0;
      messages.forEach((bytes, i) => {
        if (i === WARM_UP_TICKS) start = performance.now();
        if (isSnapshot(bytes)) follower.now += 1000 / TICK_RATE;
        follower.receive(bytes);
      });
      ms += performance.now() - start;
      count += messages.length - WARM_UP_TICKS;
      for (const { x, y } of follower.play!.replica.entities.values()) sum += (x as number) + (y as number);
    }
    decoded.micros.push((1000 * ms) / count);
    decoded.sum = sum;
  }
  return decoded;
}
