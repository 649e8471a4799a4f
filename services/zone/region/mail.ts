import {
  type Answer,
  type Ask,
  isBackEndsAsk,
  isComingBack,
  type Letter,
  nextLap,
  postOf,
  recipientOf,
  storedAnswerOf,
} from '../../../lib/cluster/entries.ts';
import { homeOf, isNobody } from '../../../lib/cluster/targets.ts';
import { isKeyAddress } from '../../../lib/model/identity.ts';
import { NO_INDEX } from '../../../lib/runtime/id-index.ts';
import type { Troubles } from '../telemetry/troubles.ts';
import type { Mailboxes } from './mailboxes.ts';
import type { Outbox } from './outbox.ts';
import type { Residents } from './residents.ts';
import type { Rows } from './rows.ts';
import { type Shelf, SHELF_RETRY_MS } from './shelf.ts';
import type { Surroundings } from './surroundings.ts';
import type { Woken } from './woken.ts';

/** Messages and timers that wait for one entity. More are returned as 'full', unless they have no way back. */
const MAX_MAIL = 10_000;

type Reply = Pick<Letter, 'name' | 'payload'>;
const NO_REPLY: Reply = { name: '', payload: {} };

/** An ask as it stands once its last waiter has had the answer. */
export function withoutLast(ask: Ask | undefined): Ask | undefined {
  return ask && { ...ask, path: ask.path.slice(0, -1) };
}

/** What a return or an answer tells those who wait. */
export function answerIn(letter: Letter): Answer {
  return letter.answer ?? { status: 'returned', reason: letter.returned };
}

/** Moves one region's messages: to an entity of its own at once, and to any other through its next commit. */
export class Mail {
  constructor(
    private readonly surroundings: Surroundings,
    private readonly rows: Rows,
    private readonly residents: Residents,
    private readonly woken: Woken,
    readonly boxes: Mailboxes,
    private readonly outbox: Outbox,
    private readonly shelf: Shelf,
    private readonly troubles: Troubles,
  ) {}

  /** A message that was sent in this region. */
  send(letter: Letter, tick: number): void {
    if (isNobody(letter.to) && letter.returned === undefined) return this.giveBack(letter, 'missing', letter.due - 1);
    if (this.deliverHere(letter, tick)) return;
    const recipient = recipientOf(letter);
    const seenIn = typeof recipient === 'number' ? this.surroundings.seenIn(recipient) : undefined;
    this.outbox.add(
      'posts',
      postOf(letter, this.rows.model, tick, seenIn === this.surroundings.region ? undefined : seenIn),
    );
  }

  /** A message from the inbox. If its target has moved on, the store knows where to. */
  receive({ laps: before, ...letter }: Letter, tick: number, offline?: string): void {
    if (letter.returned !== undefined) letter.due = 0;
    const avatar = offline === undefined ? undefined : { player: offline };
    // While a blank holds earlier mail, this must go behind that.
    if (avatar && (this.residents.find(avatar) === NO_INDEX || this.woken.find(avatar) !== NO_INDEX))
      return this.file(this.woken.wake(avatar), letter, tick);
    if (this.deliverHere(letter, tick)) return;
    const laps = nextLap(before, this.surroundings.region);
    if (laps) this.outbox.add('posts', postOf({ ...letter, laps }, this.rows.model, tick));
    else this.giveUp({ ...letter, returned: 'damaged', ...{ was: letter.returned ?? null } }, tick);
  }

  /** A message may have waited through a change of schema. Null if `migrate` deletes it, or can't take it. */
  revive(stored: Letter, tick: number): Letter | null {
    try {
      const letter = this.rows.reviveLetter(stored);
      if (letter) return letter;
    } catch (error) {
      this.troubles.errors.report(error, `migrate of the message ${stored.name}`);
      if (!stored.answer) this.outbox.bury(stored);
    }
    this.answer(stored.ask, { status: 'unknown', reason: 'it did not survive a change of schema' }, tick);
    return null;
  }

  /** Sends a message back for the tick after this, unless it was on its way back already. */
  giveBack(letter: Letter, reason: string, tick: number): void {
    if (isComingBack(letter)) this.giveUp(letter, tick);
    else if (isBackEndsAsk(letter)) this.giveUp({ ...letter, returned: reason }, tick);
    else this.send({ ...letter, returned: reason, due: tick + 1 }, tick);
  }

  /** Keeps a message that only a later schema can take. Nobody is kept waiting for its answer. */
  putOff(index: number, letter: Letter, tick: number): void {
    if (!letter.overdue) this.shelf.count('message');
    const ask = letter.returned === undefined ? letter.ask : withoutLast(letter.ask);
    this.answer(ask, { status: 'unknown', reason: 'it waits for a later version of the game' }, tick);
    this.boxes.add(index, {
      ...letter,
      ask: undefined,
      overdue: true,
      due: tick + this.rows.model.ticksIn(SHELF_RETRY_MS),
    });
  }

  bury(letter: Letter): void {
    this.outbox.bury(letter);
  }

  /** For what has come back, and can't be taken. A message is a dead letter, and those who wait further back are told. */
  giveUp(letter: Letter, tick: number): void {
    if (!letter.answer && !isBackEndsAsk(letter)) this.outbox.bury(letter);
    this.answer(withoutLast(letter.ask), answerIn(letter), tick, letter.answer && letter);
  }

  /** Sends an answer to the last who waits for it, if anyone does. */
  answer(ask: Ask | undefined, answer: Answer, tick: number, reply: Reply = NO_REPLY): void {
    const to = ask?.path.at(-1)?.to;
    const { name, payload } = reply;
    if (!to && ask?.ticket) this.outbox.add('answers', storedAnswerOf(ask.ticket, answer, payload));
    if (to)
      this.send({ v: this.rows.model.spec.version, name, payload, from: null, to, due: tick + 1, ask, answer }, tick);
  }

  /** False if its recipient is not of this region. */
  private deliverHere(letter: Letter, tick: number): boolean {
    const recipient = recipientOf(letter);
    if (this.shelf.has(recipient)) {
      if (isComingBack(letter) || (letter.from === null && !letter.ask)) this.boxes.store(recipient as number, letter);
      else this.giveBack(letter, 'failed', tick);
      return true;
    }
    if (!isKeyAddress(recipient)) {
      const index = this.residents.find(recipient);
      if (index !== NO_INDEX) this.file(index, letter, tick);
      return index !== NO_INDEX;
    }
    if (homeOf(recipient, this.rows.model) !== this.surroundings.region) return false;
    const index = this.woken.wake(recipient);
    if (index === NO_INDEX) this.giveBack(letter, 'missing', tick);
    else this.file(index, letter, tick);
    return true;
  }

  private file(index: number, letter: Letter, tick: number): void {
    if (this.boxes.lettersOf(index).length < MAX_MAIL || letter.returned !== undefined || letter.from === null) {
      return this.boxes.add(index, letter);
    }
    this.troubles.metrics.overflows.inc({ queue: 'mail' });
    this.giveBack(letter, 'full', tick);
  }
}
