import { randomBytes } from 'node:crypto';
import { socketUrl } from '../../lib/client/socket.ts';
import { SetupError, messageOf } from '../../lib/runtime/errors.ts';
import { addSample, emptySample, progressLine, reportOf, reportRows } from '../bots/report.ts';
import { Swarm } from '../bots/swarm.ts';
import { signToken, type TokenOptions } from '../server/tokens.ts';
import { onStopSignal } from './exit.ts';
import { variable } from './settings.ts';
import { table } from './table.ts';

export interface BotFlags extends TokenOptions {
  count: number;
  duration?: number;
  loss?: number;
  latency?: number;
  jitter?: number;
  commands?: number;
  seed?: number;
  json?: boolean;
}

const TOKEN_SECONDS = 600;

export async function botsCommand(addresses: string[], flags: BotFlags): Promise<void> {
  const { count, duration = Infinity, loss, latency, jitter, seed } = flags;
  const tokenSecret = variable('SHARDLESS_TOKEN_SECRET');
  // Two swarms must not log each other's players out.
  const run = randomBytes(3).toString('hex');
  const token = (index: number): Promise<string> =>
    signToken(`bot-${run}-${index}`, { ...flags, tokenSecret }, TOKEN_SECONDS);
  if (tokenSecret) await token(0);
  const swarm = new Swarm({
    urls: addresses.map(checkedUrl),
    count,
    seed,
    commandsPerSecond: flags.commands,
    network: { loss, latencyMs: latency, jitterMs: jitter },
    token: tokenSecret ? token : undefined,
  });

  const started = performance.now();
  const elapsed = (): number => (performance.now() - started) / 1000;
  const total = emptySample();
  let stopping = false;
  const playing = (async (): Promise<void> => {
    swarm.start();
    for (let second = 1; !stopping && elapsed() < duration; second++) {
      await new Promise((resolve) => setTimeout(resolve, 1000 * (Math.min(second, duration) - elapsed()) + 1));
      const sample = swarm.sample();
      addSample(total, sample);
      total.connected = sample.connected;
      const { errors } = reportOf(total, count, 0);
      showProgress(progressLine(reportOf(sample, count, elapsed()), errors));
      stopping ||= total.botSeconds === 0 && errors >= count;
    }
    const report = reportOf(total, count, elapsed());
    await swarm.close();
    if (process.stderr.isTTY) process.stderr.write('\n');
    console.log(flags.json ? JSON.stringify(report, null, 2) : `\n${table(reportRows(report))}`);
    if (report.connected > 0) return;
    const advice = 'Check that a gateway is running there, and that it has --guests or this SHARDLESS_TOKEN_SECRET.';
    console.error(`shardless: No bot is connected to ${addresses.join(' or ')}. ${advice}`);
    process.exitCode = 1;
  })();
  onStopSignal(() => {
    stopping = true;
    return playing;
  });
  await playing;
  process.exit();
}

function checkedUrl(address: string): string {
  try {
    return socketUrl(address);
  } catch (error) {
    throw new SetupError(`${messageOf(error).replace(/^invalid: /, '')}.`);
  }
}

/** On stderr, so that stdout holds only the report. */
function showProgress(line: string): void {
  process.stderr.write(process.stderr.isTTY ? `\r\x1b[K${line}` : `${line}\n`);
}
