import {
  isBackEndsAsk,
  isComingBack,
  type Letter,
  type OutputEntry,
  postOf,
  storedAnswerOf,
} from '../../../lib/cluster/entries.ts';
import { schemasIn } from '../../../lib/cluster/schema-record.ts';
import type { Model } from '../../../lib/model/model.ts';
import { NEEDS_LATER_SCHEMA } from '../../../lib/protocol/close-causes.ts';
import { type Clock, sleep } from '../../../lib/runtime/clock.ts';
import { isRecord } from '../../../lib/schema/spec.ts';
import { openDeadLetter, openEntry } from '../../../lib/store/entries.ts';
import type { EvictedPlayer } from '../../../lib/store/staff-store.ts';
import type { LogName, Store } from '../../../lib/store/store.ts';
import { checkLetter, checkRow } from '../../zone/region/stored-shapes.ts';
import { deadEntriesOf, entriesOf } from './logs.ts';

/** How long a zone has to put the avatar away. It outlasts a failover. */
const PATIENCE_MS = 30_000;
const POLL_MS = 100;

/** Deletes all that is stored of a player. It can be broken off at any step, and run again. False if there was nothing. */
export async function removePlayer(
  { store, clock }: { store: Store; clock: Clock },
  model: Model,
  player: string,
): Promise<boolean> {
  const deadline = clock.now() + PATIENCE_MS;
  const scrubber = new Scrubber(store, player);
  for (;;) {
    const found = await store.evict(player);
    if (found === 'shelved') throw new Error(`the player was not removed, because ${NEEDS_LATER_SCHEMA}`);
    if (found !== 'awake') {
      // Before, since the id is then forgotten; and after, for what has come meanwhile.
      await scrubber.scrub(found.id);
      const letters = mailOf(found).filter((letter) => !isComingBack(letter) && letter.from !== found.id);
      const returns = letters.flatMap((letter) =>
        letter.from === null ? [] : postOf({ ...letter, returned: 'missing' }, model, 0),
      );
      const answers = letters
        .filter(isBackEndsAsk)
        .map(({ ask }) => storedAnswerOf(ask!.ticket!, { status: 'returned', reason: 'missing' }));
      if (await store.remove(player, found, returns, answers)) {
        await scrubber.scrub(found.id);
        return found.id !== null || found.mailbox.length > 0 || scrubber.count > 0;
      }
    }
    if (clock.now() > deadline)
      throw new Error(
        `the player was not removed: the avatar is in the world, and no zone has put it away in ${PATIENCE_MS / 1000} s`,
      );
    await sleep(clock, POLL_MS);
  }
}

/** What is damaged has nobody to go back to. */
function mailOf({ avatar, mailbox }: EvictedPlayer): Letter[] {
  const readable = (read: () => Letter[]): Letter[] => {
    try {
      return read();
    } catch {
      return [];
    }
  };
  return [
    ...readable(() => checkRow(JSON.parse(avatar!.slice(avatar!.indexOf(' ')))).mail ?? []),
    ...mailbox.flatMap((entry) => readable(() => [checkLetter((openEntry(entry) as { value: unknown }).value)])),
  ];
}

/** Takes a player out of the logs. Each pass goes on where the last ended. */
class Scrubber {
  count = 0;
  private readonly cursors = new Map<LogName, number>();

  constructor(
    private readonly store: Store,
    private readonly player: string,
  ) {}

  async scrub(id: number | null): Promise<void> {
    const { store, player, cursors } = this;
    const isTheirs = (target: unknown): boolean =>
      (id !== null && target === id) || (isRecord(target) && target.player === player);
    for await (const { log, position, text } of deadEntriesOf(store, cursors)) {
      const letter = openDeadLetter(text, position);
      if ([letter, letter.to, letter.from, letter.id].some(isTheirs))
        this.count += +(await store.editLog(log, position, text, ''));
    }
    const record = await store.readSchema();
    const { current, earlier, later = [] } = schemasIn(record!);
    for (const name of new Set([current, ...earlier, ...later].flatMap(({ outputs }) => Object.keys(outputs)))) {
      for await (const { log, position, text } of entriesOf(store, `output:${name}`, cursors)) {
        // A group may have yet to get it, so only the name goes.
        const entry = JSON.parse(text) as OutputEntry;
        if (entry.player === player)
          this.count += +(await store.editLog(log, position, text, JSON.stringify({ ...entry, player: undefined })));
      }
    }
  }
}
