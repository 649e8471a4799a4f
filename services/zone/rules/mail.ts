import { nextLap, postOf, recipientOf, type Address, type Letter } from '../../../lib/cluster/entries.ts';
import type { Environment } from '../environment.ts';
import type { Region } from '../ownership/region.ts';
import type { Entity } from './entity.ts';

/** Messages and timers that wait for one entity. More are returned as 'full', unless they have no way back. */
export const MAX_MAIL = 10_000;

/** Moves one region's messages: to an entity of its own at once, and to any other through its next commit. */
export class Mail {
  constructor(
    private readonly environment: Environment,
    private readonly region: Region,
  ) {}

  /** A message that was sent in this region. */
  send(letter: Letter): void {
    if (letter.to === null && letter.returned === undefined) return this.giveBack(letter, 'missing', letter.due);
    const recipient = recipientOf(letter);
    const seenIn = typeof recipient === 'number' ? this.environment.scene.shown(recipient)?.region : undefined;
    this.file(letter, seenIn === this.region.index ? undefined : seenIn);
  }

  /** A message from the inbox. If its target has moved on, the store knows where to. */
  receive({ laps: before, ...letter }: Letter): void {
    if (letter.returned !== undefined) letter.due = 0;
    if (this.find(recipientOf(letter))) return this.file(letter, undefined);
    const laps = nextLap(before, this.region.index);
    if (laps) this.region.outbox.post(postOf({ ...letter, laps }));
    else this.bury({ ...letter, returned: 'damaged' });
  }

  /** Sends a message back, or files it as a dead letter if it was on its way back already. */
  giveBack(letter: Letter, reason: string, due: number): void {
    if (letter.returned === undefined) this.send({ returned: reason, ...letter, due });
    else this.bury(letter);
  }

  bury(letter: Letter): void {
    this.region.outbox.append('dead', JSON.stringify(letter));
  }

  takeFirst(entity: Entity): void {
    entity.mail!.shift();
    if (entity.mail!.length === 0) entity.mail = null;
    this.region.noteChange(entity);
  }

  private file(letter: Letter, seenIn: number | undefined): void {
    const entity = this.find(recipientOf(letter));
    if (!entity) return this.region.outbox.post(postOf(letter, seenIn));
    const mail = (entity.mail ??= []);
    if (mail.length >= MAX_MAIL && letter.returned === undefined && letter.from !== null) {
      this.environment.metrics.overflows.inc({ queue: 'mail' });
      return this.giveBack(letter, 'full', this.environment.scene.tick + 2);
    }
    let place = mail.length;
    while (place > 0 && mail[place - 1].due > letter.due) place--;
    mail.splice(place, 0, letter);
    this.region.awake.add(entity);
    this.region.noteChange(entity);
  }

  private find(address: Address): Entity | undefined {
    if (address === null) return undefined;
    return typeof address === 'number' ? this.region.entities.get(address) : this.region.avatars.get(address.player);
  }
}
