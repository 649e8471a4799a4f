// The floor: `server` sends 64 bytes a tick to each socket and takes its ACK. `clients URL COUNT` are those sockets.
import { WebSocket } from 'ws';
import { loadUws, type UwsWebSocket } from '../../services/gateway/transport/uws-module.ts';
import { TICK_RATE } from '../workloads.ts';

const [role, url, count] = process.argv.slice(2);

if (role === 'server') {
  const uws = loadUws();
  if (uws instanceof Error) throw uws;
  const sockets = new Set<UwsWebSocket>();
  const payload = new Uint8Array(64);
  const app = uws.App();
  let acks = 0;
  app.ws('/*', {
    compression: uws.DISABLED,
    idleTimeout: 0,
    sendPingsAutomatically: false,
    maxPayloadLength: 1024,
    maxBackpressure: 65_536,
    open: (socket) => sockets.add(socket),
    message: () => acks++,
    close: (socket) => sockets.delete(socket),
  });
  app.listen('127.0.0.1', 0, uws.LIBUS_LISTEN_EXCLUSIVE_PORT, (listener) =>
    console.log(`port ${uws.us_socket_local_port(listener as object)}`),
  );
  setInterval(() => sockets.forEach((socket) => socket.send(payload, true)), 1000 / TICK_RATE);
  process.on('SIGUSR2', () => console.log(`acks ${acks}`));
} else {
  const ack = new Uint8Array(8);
  for (let i = 0; i < Number(count); i++) {
    const socket = new WebSocket(url);
    socket.on('message', () => socket.send(ack));
    await new Promise((resolve) => socket.once('open', resolve));
  }
  console.log('connected');
}
