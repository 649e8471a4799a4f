import { createSocket, type Socket } from 'node:dgram';
import { once } from 'node:events';

export interface UdpRelay {
  port: number;
  /** The port on loopback that it passes packets to. */
  target: number;
  /** Whether packets are dropped towards the gateway, and from it. */
  blocked: { up: boolean; down: boolean };
}

/** Stands where a NAT would, on loopback. */
export async function startUdpRelay(context): Promise<UdpRelay> {
  const front = createSocket('udp4');
  await once(front.bind(0, '127.0.0.1'), 'listening');
  const relay = { port: front.address().port, target: 0, blocked: { up: false, down: false } };
  const backs = new Map<number, Socket>();
  front.on('message', (packet, client) => {
    if (!backs.has(client.port)) {
      const back = createSocket('udp4').bind(0, '127.0.0.1');
      back.on('message', (reply) => relay.blocked.down || front.send(reply, client.port, client.address));
      backs.set(client.port, back);
    }
    if (!relay.blocked.up) backs.get(client.port).send(packet, relay.target, '127.0.0.1');
  });
  context.onTestFinished(() => [front, ...backs.values()].forEach((socket) => socket.close()));
  return relay;
}
