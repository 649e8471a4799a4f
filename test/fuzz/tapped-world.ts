import { connect } from '../../lib/client/connect.ts';
import { seededRandom } from '../../lib/runtime/random.ts';
import { bankGame, nearMiddle, playerName } from '../support/bank-game.ts';
import { untimedWorld } from '../support/untimed-world.ts';
import { anyOf } from './mutate.ts';

/** What passes between the parts of a cluster. All but the last two are bytes, and those are JSON. */
export type Kind =
  'toGateway' | 'toClient' | 'summary' | 'entities' | 'changes' | 'viewers' | 'inputs' | 'entry' | 'row';

/** The bank on two zones, with players who trade and cross borders. Everything passes through `tap`, which may change it. */
export async function tappedWorld(seed: number, tap: (kind: Kind, data, context?) => typeof data) {
  const random = seededRandom(seed);
  const world = await untimedWorld(bankGame(), { seed, zones: 2, failOnRuleError: false, graceSeconds: 0.2 });
  const { cluster } = world;
  const wrap = (target, name, change) => {
    const original = target[name].bind(target);
    target[name] = (...args) => change(original, ...args);
  };

  wrap(cluster.bus, 'publish', (publish, channel, bytes) =>
    publish(channel, channel.startsWith('border') ? tap('summary', bytes) : bytes),
  );
  wrap(cluster.store, 'readInbox', async (read, ...args) => {
    const entries = await read(...args);
    return entries === 'stale' ? entries : entries.map((entry) => entry[0] + tap('entry', entry.slice(1)));
  });
  wrap(cluster.store, 'load', async (load, ...args) => {
    const page = await load(...args);
    if (typeof page === 'string') return page;
    return { ...page, records: page.records.map((text, i) => (i % 2 && text ? tap('row', text) : text)) };
  });
  wrap(cluster.network, 'linkEnd', (linkEnd, ...args) => {
    const handler = linkEnd(...args);
    wrap(handler, 'message', (deliver, { frame, ...rest }) => {
      if (rest.inputs) return deliver({ ...rest, inputs: tap('inputs', rest.inputs) });
      const part = (name) => ({ [name]: tap(name, frame[name], { frame, link: handler }) });
      deliver({ ...rest, frame: frame && { ...frame, ...part('entities'), ...part('changes'), ...part('viewers') } });
    });
    return handler;
  });
  wrap(cluster, 'platform', (platformFor, gateway) => {
    const platform = platformFor(gateway);
    wrap(platform, 'open', (open, url, events) => {
      const socket = open(url, { ...events, message: (bytes) => events.message(tap('toClient', bytes)) });
      return { ...socket, send: (bytes) => socket.send(tap('toGateway', bytes)) };
    });
    return platform;
  });
  // Only links that are made from now on are tapped.
  world.gateways[0].cutOff('links');
  world.gateways[0].reconnect();

  const players = new Array(4).fill(null);
  let commands = 0;
  const logIn = (i) => {
    players[i] = { status: 'connecting' };
    const token = JSON.stringify({ sub: playerName(i) });
    connect('ws://test', { token, timeoutMs: 1000, platform: cluster.platform(0) }).then(
      (client) => (players[i] = client),
      () => (players[i] = null),
    );
  };
  const act = (client) => {
    const place = { x: nearMiddle(random), y: nearMiddle(random) };
    const [name, payload] = anyOf(random, [
      ['walk', place],
      ['teleport', place],
      ['offer', { amount: 1 }],
      ['wire', { player: playerName(commands % 4), amount: 1 }],
    ]);
    client.command(name, { n: ++commands, ...payload }).catch(() => {});
  };

  return {
    world,
    async step() {
      players.forEach((client, i) => {
        if (!client || client.status === 'closed') logIn(i);
        else if (client.status === 'connected' && random() < 0.2) act(client);
        else if (client.self) client.sample();
      });
      await world.step();
    },
  };
}

/** Every region loses its epoch, and loads again. */
export function endEpochs({ keys: { hashes } }): void {
  const regions = hashes.get('regions');
  for (const [index, text] of regions) {
    const region = JSON.parse(text);
    regions.set(index, JSON.stringify({ ...region, epoch: region.epoch + 1 }));
  }
  hashes.get('world').set('revision', `${Number(hashes.get('world').get('revision')) + 1}`);
}
