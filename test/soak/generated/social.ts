import { t } from 'shardless';
import { playerName } from '../../support/bank-game.ts';
import { storedRows } from '../../support/stored-world.ts';

/*
 * What some generated games have besides: maps, keys, asks, messages to players who are offline, and watches. Whoever
 * is `banned` from an entity may not watch it. That map is shared, and each event lists it, so a client can tell by
 * itself when it has been sent what it should not have.
 */

const token = t.string(40);
const player = t.string(20);
const KEYS = 7;

export const SOCIAL_FIELDS = { held: t.map(token, t.int(0, 9), 4096), banned: t.map(player, t.bool(), 8).shared() };
export const VAULT = { held: SOCIAL_FIELDS.held.shared(), banned: SOCIAL_FIELDS.banned };
export const GOSSIP = { banned: t.list(player, 8) };
export const SOCIAL_EFFECTS = ['key', 'key timer', 'wake', 'bounce'];

const below = (ctx, limit) => Math.floor(ctx.random() * limit);
/** The higher keys are seldom picked, so they have time to sleep. */
export const someVault = (ctx) => ({ kind: 'vault', key: `${below(ctx, 1 + below(ctx, KEYS))}` });
export const somePlayer = (ctx) => ({ player: playerName(below(ctx, 4)) });
export const someOffline = (ctx) => ({ offline: ['wait', 'return', 'wake'][below(ctx, 3)] });

const post = (to, options) => (_, token, ctx) => ctx.send(to(ctx), 'parcel', { token, hops: 0 }, options(ctx));
const sometime = (ctx) => ({ afterTicks: below(ctx, 3) > 0 ? 1 : below(ctx, 80) });
export const socialEffects = {
  key: post(someVault, () => ({})),
  'key timer': post(
    (ctx) => ({ kind: 'vault', key: `far ${below(ctx, 30)}` }),
    (ctx) => ({ afterTicks: 40 + below(ctx, 80) }),
  ),
  wake: post(somePlayer, (ctx) => ({ ...sometime(ctx), offline: 'wake' })),
  bounce: post(somePlayer, (ctx) => ({ ...sometime(ctx), offline: 'return' })),
};

export const canWatch = (self, { id }) => !self.banned.has(id);

/** Perhaps bans or pardons someone, perhaps files a token that it holds, and tells its watchers. */
export function gossip(self, ctx) {
  const { player } = somePlayer(ctx);
  if (ctx.random() < 0.3 && !self.banned.delete(player) && ctx.random() < 0.5) self.banned.set(player, true);
  const [first] = self.held.keys();
  if (ctx.random() < 0.2 && self.held.delete(first)) ctx.output('filed', { token: first });
  ctx.emit('gossip', { banned: [...self.banned.keys()] }, { to: 'watchers' });
}

export function mindWatches(client, fault) {
  const check = (what, banned) => void ([...banned].includes(client.player) && fault(`was sent ${what} while banned`));
  for (const name of ['enter', 'change'])
    client.watched.on(name, ({ kind, banned }) => check(`a ${kind}`, banned.keys()));
  client.onEvent('gossip', ({ banned }) => check('an event', banned));
}

const textOf = (map) => JSON.stringify([...(map ?? [])].sort());

/** How a client at rest differs from the store, in its maps and in what its avatar watches. */
export function judgeSocial(client, data) {
  const rows = storedRows(data);
  const self = rows.find(({ id }) => id === client.self.id);
  const faults = [];
  for (const { id, maps } of rows) {
    const shown = client.entities.get(id);
    if (shown && textOf(shown.held) !== textOf(maps.held)) faults.push(`has another map for ${id}`);
  }
  if (textOf(client.self.banned) !== textOf(self?.maps.banned)) faults.push('has another shared map of its own');
  for (const name of self?.avatar.watches ?? []) {
    const parsed = JSON.parse(name);
    const target = Array.isArray(parsed)
      ? { kind: parsed[0], key: parsed[1] }
      : typeof parsed === 'string'
        ? { player: parsed }
        : parsed;
    const row = target.kind
      ? (data.unseen.find((each) => each.name === name && !each.waking) ?? { maps: {} })
      : rows.find(({ id, avatar }) => id === target || (avatar && avatar.player.id === target.player));
    const stateOf = (maps) => maps && `${textOf(maps.held)} ${textOf(maps.banned)}`;
    const expected = row && !new Map(row.maps.banned).has(client.player) ? stateOf(row.maps) : undefined;
    const shown = stateOf(client.watched.get(target));
    if (shown !== expected) faults.push(`watches ${name} as ${shown}, not ${expected}`);
  }
  return faults;
}
