import type { LinkEnd, LinkHandler } from '../../../lib/cluster/link/link.ts';
import type { Downlink, Uplink } from '../../../proto/generated/link.ts';

/** A zone that has sent this much before the gateway has learnt its schema is dialled afresh. */
const MAX_HELD = 200;

interface EarlyLink {
  readonly end: LinkEnd<Uplink>;
  readonly held: Downlink[];
  handler: LinkHandler<Downlink> | null;
}

/** Dials the zones that wait to take the place of the linked ones, so that no handshake is left for the cutover, when they are at their busiest. */
export class EarlyLinks {
  /** By address. */
  private readonly links = new Map<string, EarlyLink>();

  constructor(private readonly dialAnew: (address: string, handler: LinkHandler<Downlink>) => LinkEnd<Uplink>) {}

  has(address: string): boolean {
    return this.links.has(address);
  }

  /** Keeps a link to each of these addresses, and to no other. */
  keep(addresses: readonly string[]): void {
    for (const [address, link] of this.links) if (!addresses.includes(address)) this.drop(address, link);
    for (const address of addresses) if (!this.links.has(address)) this.open(address);
  }

  /** Hands over the link that is there, with all that it has had for a client, or else dials. */
  dial(address: string, handler: LinkHandler<Downlink>): LinkEnd<Uplink> {
    const link = this.links.get(address);
    if (!link) return this.dialAnew(address, handler);
    this.links.delete(address);
    link.handler = handler;
    queueMicrotask(() => this.replay(link));
    return link.end;
  }

  private open(address: string): void {
    const end = this.dialAnew(address, {
      message: (downlink) => {
        link.held.push(downlink);
        this.replay(link);
        if (link.held.length > MAX_HELD) this.drop(address, link);
      },
      closed: (reason) => (link.handler ? link.handler.closed(reason) : this.drop(address, link)),
    });
    const link: EarlyLink = { end, held: [], handler: null };
    this.links.set(address, link);
  }

  private replay({ held, handler }: EarlyLink): void {
    if (handler) for (const downlink of held.splice(0)) handler.message(downlink);
  }

  private drop(address: string, link: EarlyLink): void {
    if (this.links.get(address) !== link) return;
    this.links.delete(address);
    link.end.close();
  }
}
