import { randomBytes } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import { SetupError } from '../../lib/runtime/errors.ts';
import { emptySample } from '../../lib/swarm/sample.ts';
import { gatewayUrl } from '../../services/host/gateway-url.ts';
import type { TokenOptions } from '../../services/host/tokens.ts';
import { addSample, mergeSamples, progressLine, type Report, reportOf, reportRows } from '../bots/report.ts';
import { missedThresholds, saturationWarning, type Thresholds, udpWarning } from '../bots/thresholds.ts';
import { type BotThread, startThread, swarmOf, type SwarmPlan } from './bot-thread.ts';
import { fail, onStopSignal } from './exit.ts';
import { secret } from './settings.ts';
import { table } from './terminal.ts';

export interface BotFlags extends TokenOptions, Thresholds {
  count: number;
  duration?: number;
  loss?: number;
  latency?: number;
  jitter?: number;
  bandwidth?: number;
  udp?: boolean;
  commands?: number;
  seed?: number;
  threads?: number;
  ramp?: number;
  script?: string;
  json?: boolean;
}

export async function botsCommand(addresses: string[], flags: BotFlags): Promise<void> {
  const threads = await startThreads(addresses, flags);
  const stop = new AbortController();
  const playing = (async (): Promise<void> => {
    const report = await play(threads, flags, stop.signal);
    await Promise.all(threads.map((thread) => thread.close()));
    if (process.stderr.isTTY) process.stderr.write('\n');
    console.log(flags.json ? JSON.stringify(report, null, 2) : `\n${table(reportRows(report))}`);
    const admission = secret('TOKEN') ? 'the same SHARDLESS_TOKEN_SECRET' : '--guests';
    const advice = `Check that a gateway is running there with ${admission}, and that its world has a zone.`;
    const failures =
      report.connected > 0
        ? missedThresholds(report, flags)
        : [`No bot is connected to ${addresses.join(' or ')}. ${advice}`];
    const warnings = report.connected > 0 ? [saturationWarning(report), flags.udp && udpWarning(report)] : [];
    for (const line of [...warnings, ...failures]) if (line) console.error(`shardless: ${line}`);
    process.exitCode = failures.length > 0 ? 1 : 0;
  })();
  onStopSignal(() => {
    stop.abort();
    return playing;
  });
  await playing;
  process.exit();
}

async function startThreads(addresses: string[], flags: BotFlags): Promise<BotThread[]> {
  const { count, seed, loss, latency, jitter, tokenIssuer, tokenAudience } = flags;
  // Two swarms must not log each other's players out.
  const playerPrefix = `bot-${randomBytes(3).toString('hex')}-`;
  const plan: SwarmPlan = {
    urls: addresses.map((address) => gatewayUrl(address, 'URL')),
    count,
    stride: Math.min(count, flags.threads ?? 1),
    seed,
    rampSeconds: flags.ramp,
    commandsPerSecond: flags.commands,
    network: { loss, latencyMs: latency, jitterMs: jitter, bytesPerSecond: flags.bandwidth },
    udp: flags.udp ?? false,
    scriptPath: flags.script,
    tokens: { tokenSecret: secret('TOKEN'), tokenIssuer, tokenAudience, playerPrefix },
  };
  // Any mistake in the plan is found here, where it can be reported plainly.
  const swarm = await swarmOf(plan);
  if (plan.udp) {
    if (plan.stride! > 1) throw new SetupError("--udp can't be used with --threads. Run several swarms instead.");
    swarm.start();
    return [{ sample: async () => swarm.sample(), close: () => swarm.close() }];
  }
  return Array.from({ length: plan.stride! }, (_, first) => startThread({ ...plan, first }, fail));
}

async function play(
  threads: BotThread[],
  { count, duration = Infinity }: BotFlags,
  stop: AbortSignal,
): Promise<Report> {
  const started = performance.now();
  const elapsed = (): number => (performance.now() - started) / 1000;
  const total = emptySample();
  for (let samples = 1; !stop.aborted && elapsed() < duration; samples++) {
    await setTimeout(Math.max(0, 1000 * (Math.min(Math.floor(elapsed()) + 1, duration) - elapsed())) + 1);
    const sample = mergeSamples(await Promise.all(threads.map((thread) => thread.sample())));
    addSample(total, sample);
    total.connected = sample.connected;
    total.onUdp = sample.onUdp;
    total.slowestRate = sample.slowestRate;
    total.busy += (sample.busy - total.busy) / samples;
    const errors = Object.values(total.errors).reduce((sum, each) => sum + each, 0);
    showProgress(progressLine(reportOf(sample, count, elapsed()), errors));
    if (total.botSeconds === 0 && errors >= count) break;
  }
  return reportOf(total, count, elapsed());
}

/** On stderr, so that stdout holds only the report. */
function showProgress(line: string): void {
  process.stderr.write(process.stderr.isTTY ? `\r\x1b[K${line}` : `${line}\n`);
}
