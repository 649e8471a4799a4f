import type { GatewayDetails } from '../../../lib/cluster/members.ts';
import { type Clock, sleep } from '../../../lib/runtime/clock.ts';
import type { Sessions } from './session.ts';

export const DEFAULT_DRAIN_SECONDS = 20;

const ROUND_MS = 50;
/** Two hundred a second, unless that would take more than half of the time allowed. */
const PER_ROUND = 10;
/** A client's try can land on this gateway again, until the load balancer has seen that it is unready. */
const ASK_AGAIN_MS = 1000;
/** When nobody has left for this long, the rest know no other gateway. */
const HOPELESS_MS = 5000;

/** Redirects a stopping gateway's clients, and resolves when they have gone, or will not. */
export async function drain(
  sessions: Sessions,
  clock: Clock,
  peers: () => readonly GatewayDetails[],
  seconds: number,
): Promise<void> {
  const deadline = clock.now() + 1000 * seconds;
  const perRound = Math.max(PER_ROUND, Math.ceil((2 * sessions.size * ROUND_MS) / (1000 * seconds)));
  let left = { count: sessions.size, since: clock.now() };
  let turn = 0;
  while (sessions.size > 0 && peers().length > 0 && clock.now() < Math.min(deadline, left.since + HOPELESS_MS)) {
    const urls = peers().flatMap(({ publicUrl }) => publicUrl ?? []);
    const due = [...sessions.values()].filter(
      ({ welcomed, lastRedirectAt }) => welcomed && clock.now() - lastRedirectAt >= ASK_AGAIN_MS,
    );
    due.sort((a, b) => (a.lastRedirectAt === b.lastRedirectAt ? 0 : a.lastRedirectAt - b.lastRedirectAt));
    for (const session of due.slice(0, perRound)) session.redirect(urls[turn++ % (urls.length || 1)], 'drain');
    await sleep(clock, ROUND_MS);
    if (sessions.size < left.count) left = { count: sessions.size, since: clock.now() };
  }
}
