import { Allowance } from '../../../lib/runtime/allowance.ts';

export const NEW_GUEST_LIMITS = {
  /** At once: more than the classes of a school that start together. A higher limit on sockets raises it to match. */
  burst: 300,
  /** A spent allowance is whole again by the next lesson. */
  refillSeconds: 600,
  /** About 10 MB. Whoever has more addresses than this gains nothing by making the gateway forget one. */
  addresses: 50_000,
} as const;

/** How many more guests each address may create. Each is stored for good, so sockets alone are no bound. */
export class NewGuests {
  /** The least recently used comes first. */
  private readonly byAddress = new Map<string, Allowance>();
  private readonly burst: number;

  constructor(maxPerAddress: number) {
    this.burst = Math.max(NEW_GUEST_LIMITS.burst, maxPerAddress);
  }

  allowanceOf(address: string): Allowance {
    const { byAddress, burst } = this;
    const allowance = byAddress.get(address) ?? new Allowance(burst / NEW_GUEST_LIMITS.refillSeconds, burst);
    byAddress.delete(address);
    byAddress.set(address, allowance);
    if (byAddress.size > NEW_GUEST_LIMITS.addresses) byAddress.delete(byAddress.keys().next().value!);
    return allowance;
  }
}
