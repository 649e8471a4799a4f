import type { Counter } from 'prom-client';
import type { Clock } from '../../../lib/runtime/clock.ts';
import type { ClientSocket } from '../transport/transport.ts';
import type { Door } from './door.ts';
import { Refusal } from './identity.ts';
import { NewGuests } from './new-guests.ts';

/** Charges each new guest to the address that it comes from. */
export class GuestLimit {
  private readonly newGuests: NewGuests;

  constructor(
    private readonly door: Door,
    private readonly clock: Clock,
    private readonly refused: Counter,
  ) {
    this.newGuests = new NewGuests(door.maxPerAddress);
  }

  /** Undefined if it has no limit. */
  addressOf(socket: ClientSocket): string | undefined {
    return this.door.keyOf(socket);
  }

  /** Returns the function that takes the charge back, or throws a `Refusal`. */
  charge(address: string): () => void {
    const allowance = this.newGuests.allowanceOf(address);
    if (allowance.take(1, this.clock.now())) return () => allowance.giveBack(1);
    this.refused.inc();
    throw new Refusal('address', 'it has made too many new guests, so try again in a few minutes');
  }
}
