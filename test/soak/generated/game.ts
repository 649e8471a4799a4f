import { defineGame, defineSchema, t } from 'shardless';
import { playerName, SIZE } from '../../support/bank-game.ts';
import { MAX_STEPS, movesOf, stepsOf } from './plan.ts';
import {
  canWatch,
  GOSSIP,
  gossip,
  SOCIAL_FIELDS,
  socialEffects,
  someOffline,
  somePlayer,
  someVault,
  VAULT,
} from './social.ts';
import { CURSED, RADII, someSpace, SPACES } from './spatial.ts';

/** What a generated rule throws on purpose. */
export class Planned extends Error {}

const n = t.int(0, 1e9);
const token = t.string(40);
const plainFields = {
  writes: t.int(0, 1000),
  generation: t.int(0, 9).server(),
  /** The token of the spawn that made it, and those of the messages that it has kept. */
  tokens: t.list(token, 4096).server(),
};
const place = t.float(0, SIZE, 0.5);
const parcel = { token, hops: t.int(0, 9) };

/** A game whose rules mix every write and effect. Each effect carries a token, which must stay in exactly one place. */
export function generatedGame(plan, tickRate, isBusy) {
  const { social, spatial } = plan;
  const ifSocial = (things) => (social ? things : {});
  const fields = { ...plainFields, ...ifSocial(SOCIAL_FIELDS) };
  const schema = defineSchema({
    world: { width: SIZE, height: SIZE, regions: [2, 2], tickRate },
    spaces: spatial ? SPACES : {},
    interest: { radius: 25, hysteresis: 3, detail: plan.detail, kinds: spatial ? RADII : undefined },
    avatar: 'player',
    entities: {
      player: { ...fields, ledger: t.list(n, 4000).server(), asked: t.list(n, 4000).server() },
      walker: fields,
      stone: fields,
    },
    keyed: ifSocial({ vault: VAULT }),
    commands: { act: { n }, renege: { n }, walk: { n, x: place, y: place }, ask: { n }, watch: { n } },
    results: { act: { n }, renege: { n }, walk: { n }, ask: { n }, watch: { n } },
    messages: { parcel, query: { ...parcel, n } },
    replies: ifSocial({ query: { n } }),
    events: { news: { token }, gossip: GOSSIP },
    outputs: { filed: { token }, ended: { id: t.entity(), generation: n, steps: n, tokens: t.list(token, 4096) } },
  });

  const below = (ctx, limit) => Math.floor(ctx.random() * limit);
  const someone = (ctx) => {
    const others = ctx.nearby(25);
    return others[below(ctx, others.length)]?.id ?? null;
  };
  const somewhere = (ctx) => ({ x: 35 + below(ctx, 50), y: 35 + below(ctx, 50) });
  const moveTo = (self, { x, y }) => Object.assign(self, { x, y: Math.floor(y) + (movesOf(self.y) + 1) / 1000 });
  const writes = {
    field: (self) => self.writes++,
    nudge: (self) => moveTo(self, self),
    stride: (self) => moveTo(self, { x: self.x + (self.y < SIZE / 2 ? 2 : -2), y: self.y }),
    teleport: (self, ctx) => moveTo(self, somewhere(ctx)),
    blink: (self, ctx) => (self.writes++, ctx.teleport(...Object.values(somewhere(ctx)))),
    travel: (self, ctx) => (self.writes++, ctx.teleport(...Object.values(somewhere(ctx)), someSpace(ctx))),
  };
  const anyone = (self, ctx) => {
    const target = [someVault, somePlayer, someone][below(ctx, self.key ? 2 : 3)](ctx);
    // What a key sends itself is a timer, which its despawn would cancel.
    return self.key && target.key === self.key ? null : target;
  };
  const tokensOf = (self) => [...(self.tokens ?? []), ...(self.held?.keys() ?? [])];
  const effects = {
    ...socialEffects,
    spawn(self, token, ctx) {
      const kind = below(ctx, 2) ? 'walker' : 'stone';
      const space = spatial && ctx.random() < 0.3 ? someSpace(ctx) : undefined;
      ctx.spawn(kind, { ...somewhere(ctx), generation: self.generation + 1, tokens: [token] }, space);
    },
    send: (_, token, ctx) => ctx.send(someone(ctx), 'parcel', { token, hops: 0 }),
    timer: (self, token, ctx) => ctx.send(self.id, 'parcel', { token, hops: 0 }, { afterTicks: 1 + below(ctx, 15) }),
    mail: (_, token, ctx) => ctx.send({ player: playerName(below(ctx, 4)) }, 'parcel', { token, hops: 0 }),
    output: (_, token, ctx) => ctx.output('filed', { token }),
    broadcast: (_, token, ctx) => ctx.emit('news', { token }, { to: 'everyone' }),
  };

  function step(self, ctx) {
    const steps = stepsOf(self.y, self) + 1;
    if (steps > MAX_STEPS * (self.kind === 'player' ? 4 : 1) || !isBusy()) return;
    const closes = spatial && ctx.space.key !== null && ctx.random() < 0.04;
    const planned = plan.step(self.id, self.generation, steps);
    writes[planned.write](self, ctx);
    for (const { kind, token } of planned.effects) effects[kind](self, token, ctx);
    if (social) gossip(self, ctx);
    if (closes) ctx.closeSpace();
    if (self.kind === 'player' || ctx.random() >= plan.mortality) return;
    fileEnd(self, ctx);
    ctx.despawn();
  }

  function fileEnd(self, ctx) {
    ctx.output('ended', {
      id: self.id,
      generation: self.generation,
      steps: stepsOf(self.y, self),
      tokens: tokensOf(self),
    });
  }

  function closing(self, ctx) {
    const roll = ctx.random();
    if (roll < 0.15 && isBusy()) return ctx.teleport(self.x, self.y, someSpace(ctx));
    fileEnd(self, ctx);
    if (roll > 0.9) fail(ctx, 'throw');
  }

  function fail(ctx, how = below(ctx, 2) ? 'reject' : 'throw') {
    if (how === 'reject') return ctx.reject('planned');
    throw new Planned();
  }

  function act(self, ctx) {
    step(self, ctx);
    if (ctx.random() < plan.undone) fail(ctx);
  }

  function vaultStep(self, ctx) {
    if (ctx.random() >= plan.mortality) return gossip(self, ctx);
    ctx.emit('gossip', { banned: [...self.banned.keys()] }, { to: 'watchers' });
    for (const token of tokensOf(self)) ctx.output('filed', { token });
    ctx.despawn();
  }

  /** `n` is given for a query. */
  function receive(self, { token, hops, n }, ctx) {
    const fate = plan.fate(ctx.random);
    let answer = { n };
    if (fate === 'keep' && social) self.held.set(token, hops);
    else if (fate === 'keep') self.tokens = [...self.tokens, token];
    else if (fate !== 'forward' || hops >= 3) ctx.output('filed', { token });
    else if (n && !ctx.reason)
      answer = ctx.ask(anyone(self, ctx), 'query', { token, hops: hops + 1, n }, someOffline(ctx));
    else ctx.send(social ? anyone(self, ctx) : someone(ctx), 'parcel', { token, hops: hops + 1 });
    if (ctx.random() < 0.5) (self.key ? vaultStep : step)(self, ctx);
    if (fate === 'reject' || fate === 'throw') fail(ctx, fate);
    return answer;
  }

  function watch(self, ctx) {
    for (let i = 0; i < 4; i++) ctx[i === 0 ? 'unwatch' : 'watch'](anyone(self, ctx));
  }

  const command = (rule) => (self, payload, ctx) => {
    self.ledger = [...self.ledger, payload.n];
    rule(self, payload, ctx);
    return { n: payload.n };
  };
  const mailRules = () => ({
    messages: plan.handles() ? { parcel: receive, query: receive } : {},
    returned: plan.handles() ? { parcel: receive, query: receive } : {},
    ...ifSocial({ canWatch }),
  });
  const tick = (self, ctx) => void (ctx.random() < 2.5 * ctx.dt && act(self, ctx));

  return defineGame(schema, {
    populate({ bounds, space, spawn }) {
      const at = { x: (bounds.x + SIZE) / 3 + 10, y: Math.floor((bounds.y + SIZE) / 3) + 10 };
      for (const kind of ['walker', 'walker', 'stone'])
        spawn(kind, { ...at, generation: space.name === 'world' ? 0 : 2 });
      if (space.key === CURSED) throw new Planned();
    },
    join(self, ctx) {
      Object.assign(self, somewhere(ctx));
      step(self, ctx);
    },
    entities: {
      player: {
        ...mailRules(),
        tick,
        connected: act,
        disconnected: act,
        commands: {
          act: command((self, _, ctx) => step(self, ctx)),
          renege: command((self, _, ctx) => (step(self, ctx), ctx.reject('reneged'))),
          walk: command((self, { x }) => (self.x = x)),
          watch: command((self, _, ctx) => watch(self, ctx)),
          ask(self, { n }, ctx) {
            Object.assign(self, { ledger: [...self.ledger, n], asked: [...self.asked, n] });
            return ctx.ask(anyone(self, ctx), 'query', { token: `${self.id} asks ${n}`, hops: 0, n }, someOffline(ctx));
          },
        },
      },
      walker: { ...mailRules(), tick, closing },
      stone: { ...mailRules(), closing },
    },
    keyed: social ? { vault: mailRules() } : {},
  });
}
