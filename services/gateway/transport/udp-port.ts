import { createSocket } from 'node:dgram';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { isIPv6 } from 'node:net';
import { networkInterfaces } from 'node:os';
import type { DataChannel, PeerConnection } from 'node-datachannel';
import { CHANNEL, MAX_DATAGRAM_BYTES, peerIn, sdpOf, type UdpAnswer } from '../../../lib/protocol/udp.ts';
import { isWildcard, splitAddress } from '../../../lib/runtime/address.ts';
import { messageOf, SetupError } from '../../../lib/runtime/errors.ts';
import { listenError } from '../../../lib/runtime/listen-error.ts';
import type { ChannelEvents, DatagramChannel, OpenDatagrams } from './transport.ts';

/** Each way, for one client. It holds a whole window of snapshots. The default is 1 MiB. */
const SCTP_BUFFER_BYTES = 64 * 1024;
/** Longer than a tick, so that SCTP's own acknowledgements ride on our packets, which nearly halves their number. */
const SACK_DELAY_MS = 60;

export interface UdpOptions {
  host: string;
  /** 0 picks a free port. */
  port: number;
  /** The HOST or HOST:PORT that clients are told. */
  address?: string;
}

export interface UdpPort {
  readonly port: number;
  readonly open: OpenDatagrams;
  close(): void;
}

/** One UDP port that carries a WebRTC data channel for each client. */
export async function listenUdp(options: UdpOptions): Promise<UdpPort> {
  const rtc = await import('node-datachannel').catch((error: unknown) => {
    throw new SetupError(
      `--udp-port needs the node-datachannel package, which can't load: ${messageOf(error).split('\n')[0]}. ` +
        'Install it with "npm install node-datachannel", or leave --udp-port out.',
    );
  });
  const { address: bindAddress, port } = await probe(options);
  const told = await publicAddress(bindAddress, port, options.address);
  rtc.setSctpSettings({
    recvBufferSize: SCTP_BUFFER_BYTES,
    sendBufferSize: SCTP_BUFFER_BYTES,
    delayedSackTime: SACK_DELAY_MS,
  });
  // It holds the port while there are no clients, but only once it has a callback.
  const listener = new rtc.IceUdpMuxListener(port, bindAddress);
  listener.onUnhandledStunRequest(() => {});
  const settings = {
    iceServers: [],
    bindAddress,
    enableIceUdpMux: true,
    portRangeBegin: port,
    portRangeEnd: port,
    maxMessageSize: MAX_DATAGRAM_BYTES,
    disableAutoNegotiation: true,
  };
  return {
    port,
    open(offer, events) {
      const channel = new RtcChannel(new rtc.PeerConnection('', settings), events);
      return channel.answerTo(sdpOf(offer), told);
    },
    close: () => listener.stop(),
  };
}

class RtcChannel implements DatagramChannel {
  answer!: UdpAnswer;
  private readonly channel: DataChannel;
  private closed = false;

  constructor(
    private readonly peer: PeerConnection,
    events: ChannelEvents,
  ) {
    this.channel = peer.createDataChannel(CHANNEL.label, {
      id: CHANNEL.id,
      negotiated: true,
      unordered: true,
      maxRetransmits: 0,
    });
    this.channel.onMessage((data) => {
      if (!this.closed)
        events.message(
          typeof data === 'string' ? Buffer.from(data) : data instanceof Uint8Array ? data : new Uint8Array(data),
        );
    });
    this.channel.onClosed(() => this.close());
    peer.onStateChange((state) => state === 'failed' && this.close());
    // Nobody would read another channel, so what a client sent on it would pile up.
    peer.onDataChannel((other) => {
      other.close();
      this.close();
    });
  }

  answerTo(sdp: string, told: Pick<UdpAnswer, 'hosts' | 'port'>): this {
    try {
      this.peer.setRemoteDescription(sdp, 'offer');
      this.peer.setLocalDescription('answer');
      this.answer = { ...peerIn(this.peer.localDescription()!.sdp), ...told };
      return this;
    } catch (error) {
      this.close();
      throw error;
    }
  }

  send(bytes: Uint8Array): boolean {
    if (this.closed) return false;
    try {
      // False means that it waits in a queue without a limit, so the path is beyond use.
      if (this.channel.sendMessageBinary(bytes)) return true;
    } catch {
      // It closed on another thread.
    }
    this.close();
    return false;
  }

  close(): void {
    if (this.closed) return;
    this.closed = true;
    this.channel.close();
    this.peer.close();
  }
}

/** Lets Node bind first, because it says why it can't, and can pick a free port. */
async function probe({ host, port }: UdpOptions): Promise<{ address: string; port: number }> {
  try {
    const { address, family } = await lookup(host);
    const socket = createSocket(family === 6 ? 'udp6' : 'udp4').unref();
    await once(socket.bind(port, address), 'listening');
    const bound = socket.address();
    await once(socket.close(), 'close');
    return bound;
  } catch (error) {
    throw listenError(error, { host, port, portFlag: '--udp-port' });
  }
}

async function publicAddress(
  bound: string,
  boundPort: number,
  given?: string,
): Promise<Pick<UdpAnswer, 'hosts' | 'port'>> {
  if (given !== undefined) {
    const { host, port = boundPort } = splitAddress(given, '--udp-address');
    // Not every browser resolves a name in an ICE candidate.
    const found = await lookup(host, { all: true }).catch(() => {
      throw new SetupError(`--udp-address names ${host}, which has no IP address.`);
    });
    return { hosts: found.map(({ address }) => address), port };
  }
  if (!isWildcard(bound)) return { hosts: [bound], port: boundPort };
  const own = Object.values(networkInterfaces())
    .flatMap((addresses) => addresses ?? [])
    .filter(({ address, scopeid }) => !scopeid && (isIPv6(bound) || !isIPv6(address)));
  const external = own.filter(({ internal }) => !internal);
  return { hosts: (external.length > 0 ? external : own).map(({ address }) => address), port: boundPort };
}
