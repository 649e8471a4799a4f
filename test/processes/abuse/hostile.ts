// Run as a process: URL COUNT UDP_PORT. It keeps that many ill-behaved connections to a gateway, and reopens each that closes.
import { randomBytes } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { connect } from 'node:net';
import { WebSocket } from 'ws';
import { BitWriter } from '../../../lib/model/bits.ts';
import { TO_GATEWAY, encodeJson, encodePing } from '../../../lib/protocol/protocol.ts';
import { encodeUpdate } from '../../../lib/protocol/update.ts';

const [url, count, udpPort] = process.argv.slice(2);
const { hostname, port } = new URL(url);
const REOPEN_MS = 500;
const udp = createSocket('udp4');

const times = (length, act) => Array.from({ length }, act);
const update = (ack) =>
  encodeUpdate(new BitWriter(), null, { ack: { heldMs: 0, probed: 0, ...ack }, predicting: false, inputs: [] });
const whileRoom = (socket, act) => () => socket.bufferedAmount < 1e5 && act();

/** Each gets a socket that has been welcomed, and returns what to do every 50 ms. */
const HABITS = {
  flood: (socket) => whileRoom(socket, () => times(200, () => socket.send(update({ ticks: [] })))),
  junk: (socket) => () => {
    udp.send(randomBytes(200), Number(udpPort), hostname);
    socket.send(randomBytes(Math.random() < 0.1 ? 200_000 : 1 + Math.floor(Math.random() * 40)));
  },
  // It stays just within the rate, and asks for answers at both levels of the protocol.
  deaf(socket) {
    socket.pause();
    return () => times(6, () => (socket.send(encodePing(2 ** 40)), socket.ping(Buffer.alloc(125))));
  },
  liar: (socket) => () =>
    times(12, (_, i) => socket.send(update({ ticks: [2 ** 30 + i, i], heldMs: 255, probed: i % 2 ? 2 ** 40 : 0 }))),
};

function open(index: number): void {
  const habit = [...Object.keys(HABITS), 'anonymous'][index % 5];
  const reopen = () => setTimeout(() => open(index), REOPEN_MS * (0.5 + Math.random()));
  // Half of these don't even finish their HTTP request.
  if (habit === 'anonymous' && index % 2) {
    return void connect(Number(port), hostname)
      .on('error', () => {})
      .on('close', reopen)
      .resume()
      .write('GET / HTTP/1.1\r\n');
  }
  const socket = new WebSocket(url, { perMessageDeflate: false });
  let timer;
  socket.on('error', () => {}).on('close', () => (clearInterval(timer), reopen()));
  if (habit === 'anonymous') return;
  const hello = { protocol: 1, guest: `the hostile guest number ${index}`, params: { span: 1024 } };
  socket.once('open', () => socket.send(encodeJson(TO_GATEWAY.hello, hello)));
  socket.once('message', () => (timer = setInterval(HABITS[habit](socket), 50)));
}

for (let i = 0; i < Number(count); i++) setTimeout(() => open(i), 5 * i);
// In case whoever started it has gone.
setTimeout(() => process.exit(), 600_000);
