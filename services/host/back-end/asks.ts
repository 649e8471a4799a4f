import type { Answer } from '../../../lib/cluster/entries.ts';
import type { Cancel, Clock } from '../../../lib/runtime/clock.ts';
import type { Named } from '../../../lib/schema/layout.ts';
import type { Store } from '../../../lib/store/store.ts';

/** A bell can be lost. */
const POLL_MS = 500;

/** Why a back end's ask has no reply. It is `returned` if it came back, and `unknown` if it may have taken effect. */
export class AskError extends Error {
  override readonly name = 'AskError';

  constructor(
    readonly code: 'returned' | 'unknown',
    readonly reason: string,
  ) {
    super(`${code}: ${reason}`);
  }
}

/** Waits for the reply to the ask that has this ticket, for as long as it takes, or until a signal is aborted. */
export async function awaitReply(
  { store, clock }: { store: Store; clock: Clock },
  ticket: string,
  signals: readonly AbortSignal[],
): Promise<Named> {
  let rung: boolean;
  let wake = (): void => {};
  const ring = (): void => {
    rung = true;
    wake();
  };
  const stopListening = store.listen(`answer:${ticket}`, ring);
  for (const signal of signals) signal.addEventListener('abort', ring);
  try {
    for (;;) {
      rung = false;
      for (const signal of signals) signal.throwIfAborted();
      const stored = await store.readAnswer(ticket).catch(() => 'pending' as const);
      if (stored === null) throw new AskError('unknown', 'the store no longer has the ask');
      if (stored !== 'pending') {
        const { status, reason = '', reply } = JSON.parse(stored.text) as Answer & { reply: Named };
        if (status === 'done') return reply;
        throw new AskError(status, reason);
      }
      let cancel: Cancel | undefined;
      if (!rung) await new Promise<void>((resolve) => (cancel = clock.after(POLL_MS, (wake = resolve))));
      cancel?.();
    }
  } finally {
    stopListening();
    for (const signal of signals) signal.removeEventListener('abort', ring);
  }
}
