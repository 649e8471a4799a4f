import { setTimeout as sleep } from 'node:timers/promises';

const POLL_MS = 10;

/** Polls until `condition` gives something truthy, and returns that. One that throws counts as not met yet. */
export async function waitFor<Value>(
  condition: () => Value | Promise<Value>,
  what: string,
  timeoutMs = 10_000,
): Promise<NonNullable<Value>> {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    let cause: unknown;
    try {
      const value = await condition();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    if (performance.now() > deadline) throw new Error(`Waited ${timeoutMs} ms for ${what}`, { cause });
    await sleep(POLL_MS);
  }
}
