import { Downlink, Uplink, type MessageFns } from '../../../proto/generated/link.ts';
import type { AcceptLink, DialLink, LinkEnd, LinkHandler, LinkServer } from './link.ts';

/** Links within one process. Messages are serialised all the same, so that both kinds of link behave alike. */
export class MemoryLinks {
  private readonly servers = new Map<string, { accept: AcceptLink; closers: Set<() => void> }>();

  listen(address: string, accept: AcceptLink): LinkServer {
    const closers = new Set<() => void>();
    this.servers.set(address, { accept, closers });
    return {
      address,
      close: async () => {
        this.servers.delete(address);
        for (const close of [...closers]) close();
      },
    };
  }

  readonly dial: DialLink = (address, gatewayId, gateway) => {
    const server = this.servers.get(address);
    let zone: LinkHandler<Uplink> | undefined;
    let open = true;
    const close = (): void => {
      if (!open) return;
      open = false;
      server?.closers.delete(close);
      queueMicrotask(() => {
        zone?.closed('closed');
        gateway.closed(server ? 'closed' : `nothing listens at ${address}`);
      });
    };
    const end = <Message>(codec: MessageFns<Message>, deliver: (message: Message) => void): LinkEnd<Message> => ({
      send(message) {
        if (open) queueMicrotask(() => deliver(codec.decode(codec.encode(message).finish())));
      },
      backlog: () => 0,
      close,
    });

    if (server) {
      server.closers.add(close);
      const down = end(Downlink, (message) => gateway.message(message));
      queueMicrotask(() => (zone = server.accept(gatewayId, down)));
    } else close();
    return end(Uplink, (message) => zone?.message(message));
  };
}
