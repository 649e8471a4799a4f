import { defineGame, defineSchema, t } from 'shardless';
import { untimedWorld } from '../support/untimed-world.ts';

const MARKER = t.int(0, 2 ** 48 - 1);

export const definition = {
  world: { width: 400, height: 200, regions: [2, 1] },
  interest: { radius: 50, hysteresis: 5 },
  avatar: 'player',
  entities: {
    player: { hp: t.int(0, 100), gold: MARKER.owner(), diary: t.string(16).owner(), cheat: MARKER.server() },
    wolf: {
      hp: t.int(0, 1e6),
      name: t.string(16),
      tag: MARKER,
      plan: MARKER.server(),
      fate: t.enum('rest', 'age', 'churn', 'die').server(),
    },
  },
  input: { dx: t.float(-1, 1, 0.01), fire: t.bool() },
  commands: { hit: { target: t.entity() }, earn: {} },
  results: { earn: { gold: MARKER } },
  messages: { hurt: {} },
  events: { earned: { gold: MARKER } },
};

/** Players start at (190, 100), near the border. `inputs` lists what the avatars' rules were given. */
export async function arena(options = {}) {
  const inputs = [];
  const game = defineGame(defineSchema(definition), {
    join(self) {
      self.x = 190;
    },
    entities: {
      player: {
        tick(self, ctx) {
          inputs.push({ ...ctx.input });
          self.x += ctx.input.dx * 0.1;
        },
        commands: {
          hit: (self, { target }, ctx) => ctx.send(target, 'hurt', {}),
          earn(self, _, ctx) {
            ctx.emit('earned', { gold: ++self.gold }, { to: 'self' });
            return { gold: self.gold };
          },
        },
      },
      wolf: {
        tick(self, ctx) {
          if (self.fate === 'age' || self.fate === 'churn') self.hp++;
          if (self.fate === 'churn') self.tag = Math.floor(ctx.random() * 2 ** 48);
          if (self.fate === 'die') ctx.despawn();
        },
        messages: { hurt: (self) => void self.hp-- },
      },
    },
  });
  const world = await untimedWorld(game, options);

  /** A client whose bytes are recorded, and can be dropped each way. `log` lists its entity events from now on. */
  async function join(connectOptions) {
    const tap = { received: [], dropsDown: () => false, dropsUp: () => false, send: null };
    const { cluster } = world;
    const { platform } = cluster;
    cluster.platform = (gateway) => {
      const real = platform.call(cluster, gateway);
      const open = (url, events) => {
        const message = (bytes) => {
          tap.received.push(bytes.slice());
          if (!tap.dropsDown(bytes)) events.message(bytes);
        };
        const socket = real.open(url, { ...events, message });
        tap.send = socket.send;
        return { ...socket, send: (bytes) => tap.dropsUp(bytes) || socket.send(bytes) };
      };
      return { ...real, open };
    };
    const client = await world.connect(connectOptions);
    cluster.platform = platform;
    await world.step(5);
    const log = [];
    client.on('enter', ({ id }) => log.push(['enter', id]));
    client.on('change', ({ id }, fields) => log.push(['change', id, fields]));
    client.on('leave', ({ id }, reason) => log.push(['leave', id, reason]));
    log.length = 0;
    return { client, tap, log };
  }

  const wolf = (fields) => world.spawn('wolf', { x: 180, y: 100, ...fields });
  return { world, join, wolf, inputs };
}
