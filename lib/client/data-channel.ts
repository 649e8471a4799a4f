import { CHANNEL, peerIn, sdpOf, type UdpAnswer, type UdpPeer } from '../protocol/udp.ts';
import { importInNode, inNode } from './socket.ts';

export interface Channel {
  readonly offer: UdpPeer;
  accept(answer: UdpAnswer): void;
  /** Does nothing unless it is open. */
  send(bytes: Uint8Array): void;
  close(): void;
}

/** Rejects where there is no WebRTC. */
export type OpenChannel = (onMessage: (bytes: Uint8Array) => void) => Promise<Channel>;

/** The browser's WebRTC, or in Node that of the optional node-datachannel package. */
export const openDataChannel: OpenChannel = async (onMessage) => {
  const Connection = inNode ? await nodeWebRtc() : RTCPeerConnection;
  const peer = new Connection({ iceServers: [] });
  try {
    const settings = { id: CHANNEL.id, negotiated: true, ordered: false, maxRetransmits: 0 };
    const channel = peer.createDataChannel(CHANNEL.label, settings);
    channel.binaryType = 'arraybuffer';
    channel.onmessage = ({ data }) => onMessage(new Uint8Array(data));
    const description = await peer.createOffer();
    await peer.setLocalDescription(description);
    return {
      offer: peerIn(description.sdp!),
      // If it fails, the channel stays silent, and is given up like any other that does.
      accept: (answer) => void peer.setRemoteDescription({ type: 'answer', sdp: sdpOf(answer) }).catch(() => {}),
      send(bytes) {
        try {
          // What had to wait would be stale.
          if (channel.readyState === 'open' && channel.bufferedAmount < 4096)
            channel.send(bytes as Uint8Array<ArrayBuffer>);
        } catch {
          // It closed just now.
        }
      },
      close() {
        channel.close();
        peer.close();
      },
    };
  } catch (error) {
    peer.close();
    throw error;
  }
};

async function nodeWebRtc(): Promise<typeof RTCPeerConnection> {
  const { isMainThread } = await importInNode<{ isMainThread: boolean }>('worker_threads');
  if (!isMainThread) throw new Error('node-datachannel keeps state that threads cannot share');
  return (await importInNode<typeof globalThis>('node-datachannel/polyfill')).RTCPeerConnection;
}
