import { isSnapshot } from '../../lib/protocol/snapshot.ts';
import { builtInSpec } from '../../tools/codegen/csharp.ts';

export const FRAME_MS = 20;

/** A C# client in a test world. Each frame, it is given what has arrived, and says what it did. */
export class Puppet {
  /** All that it has logged, and its last answer. */
  log = [];
  last;
  /** Each message that it has acted on in the last frame. */
  taken = [];
  dropsSnapshot = () => false;
  /** What its messages take each way. */
  delayMs = 0;
  isOffline = false;
  sockets = [];
  private actions = [];
  private current;

  constructor(
    private ask,
    private world,
  ) {}

  get now() {
    return this.world.cluster.clock.now();
  }

  async start({ schema = undefined, ...options } = {}) {
    const own = schema && { schema: JSON.stringify(builtInSpec(schema.spec)), version: schema.spec.version };
    this.take(await this.ask('start', { now: this.now, token: '{"sub":"sharp"}', ...own, ...options }));
    return this;
  }

  act(...action) {
    this.actions.push([...action, null].slice(0, 3));
  }

  async frame(ms = FRAME_MS) {
    await this.world.cluster.clock.advance(ms);
    this.take(await this.ask('frame', { now: this.now, actions: this.actions.splice(0) }));
  }

  async play(ms) {
    for (const end = this.now + ms; this.now < end;) await this.frame();
  }

  entries(...start) {
    return this.log.filter((entry) => start.every((part, i) => entry[i] === part));
  }

  /** How a task ends: its result, or its error's code and reason. */
  async outcome(name) {
    const find = () => this.entries('done', name)[0]?.slice(2, 3) ?? this.entries('failed', name)[0]?.slice(2);
    for (const end = this.now + 60_000; !find() && this.now < end;) await this.frame();
    return find();
  }

  get self() {
    return this.entries('snapshot')
      .at(-1)[2]
      .find(({ kind }) => kind === 'player');
  }

  private take(answer) {
    this.last = answer;
    this.log.push(...answer.log);
    this.taken = [];
    for (const [call, id, detail] of answer.calls) {
      const socket = this.sockets[id] ?? this.open(id, detail);
      if (call === 'send') this.later(() => socket.real?.send(Uint8Array.from(Buffer.from(detail, 'hex'))));
      if (call === 'took') socket.held.push(socket.inbox.shift());
      if (call === 'close') {
        socket.real?.close();
        socket.isClosed = true;
      }
      // It acts on a redirect's socket only once it has closed the one before.
      if (this.current?.isClosed ?? true) this.current = this.sockets.find(({ isClosed }) => !isClosed);
      this.taken.push(...(this.current?.held.splice(0) ?? []));
    }
  }

  private later(run) {
    this.world.cluster.clock.after(this.delayMs, run);
  }

  private open(id, url) {
    const socket = (this.sockets[id] = { inbox: [], held: [] });
    if (this.isOffline) this.act('closed', id, 0);
    else {
      socket.real = this.world.cluster.platform(id).open(url, {
        opened: () => this.act('opened', id),
        closed: (code) => this.later(() => this.act('closed', id, code)),
        message: (bytes) => {
          if (isSnapshot(bytes) && this.dropsSnapshot()) return;
          socket.inbox.push(bytes);
          this.later(() => this.act('message', id, Buffer.from(bytes).toString('hex')));
        },
      });
    }
    return socket;
  }
}
