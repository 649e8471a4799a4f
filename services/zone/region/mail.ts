import type { Counter } from 'prom-client';
import { type Letter, nextLap, postOf, recipientOf } from '../../../lib/cluster/entries.ts';
import type { Point } from '../../../lib/model/space.ts';
import { NO_INDEX } from '../../../lib/runtime/id-index.ts';
import type { Mailboxes } from './mailboxes.ts';
import type { Outbox } from './outbox.ts';
import type { Residents } from './residents.ts';

/** Messages and timers that wait for one entity. More are returned as 'full', unless they have no way back. */
const MAX_MAIL = 10_000;

/** What a region knows of the world beyond it. */
export interface Surroundings {
  readonly region: number;
  /** The region that was last seen to publish an entity. */
  seenIn(id: number): number | undefined;
  /** The region in which an avatar that logs out here will wake. */
  regionAt(at: Point): number;
}

/** Moves one region's messages: to an entity of its own at once, and to any other through its next commit. */
export class Mail {
  constructor(
    private readonly surroundings: Surroundings,
    private readonly residents: Residents,
    readonly boxes: Mailboxes,
    private readonly outbox: Outbox,
    private readonly overflows: Counter,
  ) {}

  /** A message that was sent in this region. */
  send(letter: Letter, tick: number): void {
    if (letter.to === null && letter.returned === undefined) return this.giveBack(letter, 'missing', letter.due - 1);
    const recipient = recipientOf(letter);
    const index = this.residents.find(recipient);
    if (index !== NO_INDEX) return this.file(index, letter, tick);
    const seenIn = typeof recipient === 'number' ? this.surroundings.seenIn(recipient) : undefined;
    this.outbox.add('posts', postOf(letter, seenIn === this.surroundings.region ? undefined : seenIn));
  }

  /** A message from the inbox. If its target has moved on, the store knows where to. */
  receive({ laps: before, ...letter }: Letter, tick: number): void {
    if (letter.returned !== undefined) letter.due = 0;
    const index = this.residents.find(recipientOf(letter));
    if (index !== NO_INDEX) return this.file(index, letter, tick);
    const laps = nextLap(before, this.surroundings.region);
    if (laps) this.outbox.add('posts', postOf({ ...letter, laps }));
    else this.outbox.bury({ ...letter, returned: 'damaged' });
  }

  /** Sends a message back for the tick after this, or files it as a dead letter if it was on its way back already. */
  giveBack(letter: Letter, reason: string, tick: number): void {
    if (letter.returned === undefined) this.send({ ...letter, returned: reason, due: tick + 1 }, tick);
    else this.outbox.bury(letter);
  }

  private file(index: number, letter: Letter, tick: number): void {
    if (this.boxes.lettersOf(index).length < MAX_MAIL || letter.returned !== undefined || letter.from === null) {
      return this.boxes.add(index, letter);
    }
    this.overflows.inc({ queue: 'mail' });
    this.giveBack(letter, 'full', tick);
  }
}
