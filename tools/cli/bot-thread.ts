import { setTimeout as sleep } from 'node:timers/promises';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';
import type { Sample } from '../../lib/swarm/sample.ts';
import { Swarm, type SwarmOptions } from '../../lib/swarm/swarm.ts';
import { signToken, type TokenOptions } from '../../services/host/tokens.ts';
import { loadBotScript } from './bot-script.ts';

const TOKEN_SECONDS = 600;
/** What a snapshot allocates lives for a few ticks. In V8's default nursery, a swarm spends half its time copying that. */
const YOUNG_MB = 384;

/** A swarm's options as plain data, which can be sent to a thread. */
export interface SwarmPlan extends Omit<SwarmOptions, 'script' | 'token'> {
  scriptPath?: string;
  /** Players are named `playerPrefix` and their index. Without a secret they are guests. */
  tokens: TokenOptions & { playerPrefix: string };
}

export interface BotThread {
  sample(): Promise<Sample>;
  /** Given `patienceMs`, it waits no longer than that for the bots to log out. */
  close(patienceMs?: number): Promise<unknown>;
}

/** Throws a `SetupError` if the script or the secret is no good. */
export async function swarmOf({ scriptPath, tokens, ...options }: SwarmPlan): Promise<Swarm> {
  const { script } = await loadBotScript(scriptPath);
  const token = (index: number): Promise<string> => signToken(`${tokens.playerPrefix}${index}`, tokens, TOKEN_SECONDS);
  if (tokens.tokenSecret) await token(0);
  return new Swarm({
    ...options,
    script,
    token: tokens.tokenSecret ? token : undefined,
  });
}

/** Runs this module again in a worker, with a swarm of its own. */
export function startThread(plan: SwarmPlan, onError: (error: Error) => void): BotThread {
  const worker = new Worker(new URL(import.meta.url), {
    workerData: { plan },
    resourceLimits: { maxYoungGenerationSizeMb: YOUNG_MB },
  }).on('error', onError);
  const waiting = new Map<string, (answer: never) => void>();
  worker.on('message', ([request, answer]: [string, never]) => waiting.get(request)!(answer));
  const ask = <Answer>(request: string): Promise<Answer> =>
    new Promise((resolve) => {
      waiting.set(request, resolve);
      worker.postMessage(request);
    });
  return {
    sample: () => ask<Sample>('sample'),
    async close(patienceMs) {
      await Promise.race([ask('close'), ...(patienceMs === undefined ? [] : [sleep(patienceMs)])]);
      await worker.terminate();
    },
  };
}

if (!isMainThread && (workerData as { plan?: SwarmPlan } | null)?.plan) {
  const swarm = await swarmOf((workerData as { plan: SwarmPlan }).plan);
  swarm.start();
  parentPort!.on('message', (request) => {
    if (request === 'sample') parentPort!.postMessage([request, swarm.sample()]);
    else void swarm.close().then(() => parentPort!.postMessage([request]));
  });
}
