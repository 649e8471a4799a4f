import { defineGame, defineSchema, t } from '../../lib/schema/index.ts';

/** Gold is made only by `populate` and `join`. After that it only moves, in fields named `gold` and `amount`. */
export const REGION_GOLD = 250;
export const PLAYER_GOLD = 100;
export const REGIONS = 4;
export const SIZE = 120;
/** How many commands an avatar can record. Later ones are rejected. */
export const LEDGER_LENGTH = 4000;
const SPEED = 15;

const gold = t.int(0, 1e9);
const amount = t.int(1, 1e9);
const place = t.float(0, SIZE, 0.5);
/** Each command's `n` must be higher than any that its player has used before. */
const n = t.int(0, 1e9);
const walker = { gold, goalX: place.server(), goalY: place.server() };
const commands = {
  pay: { n, to: t.entity(), amount },
  wire: { n, player: t.string(64), amount },
  /** Puts gold in a new escrow, which swaps it for the first deposit, or refunds it after a second. */
  offer: { n, amount },
  accept: { n, escrow: t.entity(), amount },
  drop: { n, amount },
  grab: { n, loot: t.entity() },
  walk: { n, x: place, y: place },
  teleport: { n, x: place, y: place },
  /** Pays, records itself and then rejects, so none of that may remain. */
  renege: { n, to: t.entity(), amount },
};

/** Players are expected to be named so, because traders pay them by name. */
export const playerName = (index) => `p${index}`;

/** A slower tick makes a simulated second cheaper. Traders stand still while `isTrading` says no. */
export function bankGame(tickRate = 20, isTrading = () => true) {
  const schema = defineSchema({
    world: { width: SIZE, height: SIZE, regions: [2, 2], tickRate },
    interest: { radius: 25, hysteresis: 3 },
    avatar: 'player',
    entities: {
      player: { ...walker, last: n, ledger: t.list(n, LEDGER_LENGTH).server() },
      trader: walker,
      escrow: { gold, seller: t.entity() },
      loot: { gold },
    },
    commands,
    results: Object.fromEntries(Object.keys(commands).map((name) => [name, { n }])),
    messages: { credit: { amount }, deposit: { amount }, grab: {}, expire: {} },
  });

  const recorded = (rule) => (self, payload, ctx) => {
    if (self.ledger.length === LEDGER_LENGTH) return ctx.reject('the ledger is full');
    if (self.gold < (payload.amount ?? 0)) return ctx.reject('not enough gold');
    self.gold -= payload.amount ?? 0;
    self.ledger = [...self.ledger, payload.n];
    self.last = payload.n;
    rule(self, payload, ctx);
    return { n: payload.n };
  };
  const playerCommands = {
    pay: (_, { to, amount }, ctx) => ctx.send(to, 'credit', { amount }),
    wire: (_, { player, amount }, ctx) => ctx.send({ player }, 'credit', { amount }),
    offer: (self, { amount }, ctx) => offer(self, amount, ctx),
    accept: (_, { escrow, amount }, ctx) => ctx.send(escrow, 'deposit', { amount }),
    drop: (self, { amount }, ctx) => ctx.spawn('loot', { x: self.x, y: self.y, gold: amount }),
    grab: (_, { loot }, ctx) => ctx.send(loot, 'grab', {}),
    walk: (self, { x, y }) => Object.assign(self, { goalX: x, goalY: y }),
    teleport: (self, { x, y }) => Object.assign(self, { x, y, goalX: x, goalY: y }),
    renege(_, { to, amount }, ctx) {
      ctx.send(to, 'credit', { amount });
      ctx.reject('reneged');
    },
  };
  const purse = { messages: { credit: take }, returned: { credit: take, deposit: take, grab() {}, expire() {} } };

  return defineGame(schema, {
    populate({ bounds, random, spawn }) {
      const x = bounds.x + bounds.width / 2;
      const y = bounds.y + bounds.height / 2;
      spawn('trader', { x, y, gold: REGION_GOLD - 50, goalX: nearMiddle(random), goalY: nearMiddle(random) });
      spawn('loot', { x: (x + 2 * SIZE) / 5, y: (y + 2 * SIZE) / 5, gold: 50 });
    },
    join(self, ctx) {
      self.gold = PLAYER_GOLD;
      self.x = self.goalX = nearMiddle(ctx.random);
      self.y = self.goalY = nearMiddle(ctx.random);
    },
    entities: {
      player: {
        ...purse,
        tick: (self, ctx) => void stride(self, ctx),
        commands: Object.fromEntries(Object.entries(playerCommands).map(([name, rule]) => [name, recorded(rule)])),
      },
      trader: {
        ...purse,
        tick(self, ctx) {
          if (!isTrading()) return;
          if (!stride(self, ctx)) Object.assign(self, { goalX: nearMiddle(ctx.random), goalY: nearMiddle(ctx.random) });
          if (ctx.random() < 1.5 * ctx.dt) trade(self, ctx);
        },
      },
      escrow: {
        messages: {
          deposit(self, { amount }, ctx) {
            ctx.send(self.seller, 'credit', { amount });
            payOut(self, ctx.from, ctx);
          },
          // An unwanted offer of one coin is thrown away, which makes a dead letter.
          expire: (self, _, ctx) => payOut(self, self.gold === 1 ? null : self.seller, ctx),
        },
      },
      loot: { messages: { grab: (self, _, ctx) => payOut(self, ctx.from, ctx) } },
    },
  });
}

/** A coordinate near the corner where the four regions meet. */
export function nearMiddle(random) {
  return SIZE / 2 + Math.round((random() - 0.5) * 40);
}

function take(self, { amount }) {
  self.gold += amount;
}

function payOut(self, to, ctx) {
  ctx.send(to, 'credit', { amount: self.gold });
  ctx.despawn();
}

function offer(self, amount, ctx) {
  const escrow = ctx.spawn('escrow', { x: SIZE - self.x, y: self.y, gold: amount, seller: self.id });
  ctx.send(escrow, 'expire', {}, { afterTicks: Math.round(1 / ctx.dt) });
}

/** False once it is at its goal. */
function stride(self, ctx) {
  const [dx, dy] = [self.goalX - self.x, self.goalY - self.y];
  const distance = Math.hypot(dx, dy);
  if (distance < 0.1) return false;
  const share = Math.min(1, (SPEED * ctx.dt) / distance);
  self.x += dx * share;
  self.y += dy * share;
  return true;
}

function trade(self, ctx) {
  const below = (limit) => Math.floor(ctx.random() * limit);
  const others = ctx.nearby(25);
  const other = others[below(others.length)];
  const amount = 1 + below(5);
  const choice = below(8);
  if (choice === 0) return void Object.assign(self, { x: below(SIZE), y: below(SIZE) });
  if (other?.kind === 'loot') return ctx.send(other.id, 'grab', {});
  if (self.gold < amount) return;
  self.gold -= amount;
  if (other?.kind === 'escrow') ctx.send(other.id, 'deposit', { amount });
  else if (choice === 1) offer(self, amount, ctx);
  else if (choice === 2) ctx.spawn('loot', { x: self.x, y: self.y, gold: amount });
  else if (choice === 3) ctx.send({ player: playerName(below(5)) }, 'credit', { amount });
  else ctx.send(other?.id ?? null, 'credit', { amount }, { afterTicks: 1 + below(5) });
}

export default bankGame();
