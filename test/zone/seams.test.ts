import { Registry } from 'prom-client';
import { defineGame, defineSchema, t } from 'shardless';
import { expect, test } from 'vitest';
import { BitReader, BitWriter } from '../../lib/model/bits.ts';
import { Model } from '../../lib/model/model.ts';
import { copySource } from '../../lib/replication/sources.ts';
import { Table } from '../../lib/replication/table.ts';
import { readPacketHeader, StreamReader, StreamWriter } from '../../lib/replication/version-stream.ts';
import { silentLogger } from '../../lib/runtime/logger.ts';
import { Publisher } from '../../services/zone/handoff/publisher.ts';
import { Region } from '../../services/zone/region/region.ts';
import { Rows } from '../../services/zone/region/rows.ts';
import { Caller } from '../../services/zone/rules/call.ts';
import { createCtx } from '../../services/zone/rules/ctx.ts';
import { Rulebook } from '../../services/zone/rules/rulebook.ts';
import { Watchdog } from '../../services/zone/rules/watchdog.ts';
import { RegionBorder } from '../../services/zone/subscriptions/borders/region-border.ts';
import { zoneMetrics } from '../../services/zone/telemetry/metrics.ts';
import { RuleErrors } from '../../services/zone/telemetry/rule-errors.ts';

const schema = defineSchema({
  world: { width: 100, height: 100, regions: [1, 1] },
  interest: { radius: 10 },
  avatar: 'player',
  entities: { player: {}, till: { coins: t.int(0, 1000), code: t.int(0, 9999).server() } },
  messages: { pay: { coins: t.int(0, 1000) }, close: {} },
  outputs: { receipt: { total: t.int(0, 1000) } },
});

const { rules } = defineGame(schema, {
  entities: {
    till: {
      messages: {
        pay(self, { coins }, ctx) {
          self.coins += coins;
          ctx.output('receipt', { total: self.coins });
        },
        close: (_self, _, ctx) => ctx.despawn(),
      },
    },
  },
});

/** Fails the test if any of its members is used. */
const absent = (what) => new Proxy({}, { get: (_, name) => expect.unreachable(`${what}.${String(name)} was used`) });

/** Two tills in a region that has no Atlas, neighbours, store, socket or running clock. */
function placelessRegion() {
  const model = new Model(schema.spec);
  const clock = { now: () => 0, after: () => expect.unreachable('a timer was set') };
  const metrics = zoneMetrics(new Registry(), model);
  const errors = new RuleErrors(clock, silentLogger, metrics, (error) => expect.unreachable(String(error)));
  const watchdog = new Watchdog({ limitMs: 0, clock });
  const rulebook = new Rulebook(model, rules, watchdog);
  const makeCtx = (call) => createCtx(call, rulebook, absent('senses'), { random: Math.random });
  const caller = new Caller(makeCtx, watchdog.suspects, errors, metrics.overflows);
  const [rows, troubles] = [new Rows(rulebook), { logger: silentLogger, metrics, errors }];
  const surroundings = { region: 7, site: { name: 'world', key: null }, seenIn: () => undefined, regionAt: () => 7 };
  const region = new Region(surroundings, { rulebook, rows, caller, troubles, graceTicks: 1, unixAt: () => 0 });
  const tills = [1, 2].map((id) => rulebook.spawn(id, 'till', { x: 0, y: 0, code: 1234 }));
  watchdog.finish(region.records.apply(tills.flatMap((till) => [`${till.id}`, rows.encode(till)])));
  region.start(1, 1, false);

  const table = new Table(model);
  const everywhere = { keeps: () => true, reaches: () => true };
  const nobody = new RegionBorder([], null);
  const publisher = new Publisher(region, everywhere, nobody, { model, table, audience: absent('audience') });
  publisher.open(0, new Int32Array(0));
  table.advance(0);

  let tick = 0;
  const step = (...letters) => {
    tick++;
    table.recycle();
    const entries = letters.map(
      ([to, name, payload]) => `L${JSON.stringify({ v: 1, name, payload, from: null, to, due: 0 })}`,
    );
    for (const work of [region.receive(tick, entries), region.run(tick)]) for (const call of work) call.run();
    publisher.publish(tick, { sequence: 0, confirmed: 0, stalled: false });
    table.advance(tick);
    return region.takeCommit(tick);
  };
  return { model, table, region, step };
}

test('a region with no geometry takes arrivals, and gives back a commit only when it has one', () => {
  const { region, step } = placelessRegion();
  expect([step(), region.nextTick]).toEqual([null, Infinity]);
  const { saved, appends } = step([2, 'pay', { coins: 5 }], [2, 'pay', { coins: 3 }]);
  expect([saved[0], JSON.parse(saved[1]).fields, saved.length]).toEqual(['2', { coins: 8, code: 1234 }, 2]);
  expect(appends.map(({ entry }) => JSON.parse(entry).payload)).toEqual([{ total: 5 }, { total: 8 }]);
  expect([step(), region.nextTick]).toEqual([null, Infinity]);
});

test('a subscription by id gets the public state of that entity alone, until it despawns', () => {
  const { model, table, step } = placelessRegion();
  const writer = new StreamWriter(model, copySource(table));
  const told = [];
  const reader = new StreamReader(model, {
    add: (version) => (told.push(['add', version.id, ...version.values]), { version }),
    change: (row, version) => told.push(['change', (row.version = version).id, ...version.values]),
    drop: ({ version }, despawned) => told.push(['drop', version.id, despawned]),
  });
  const slot = table.find(2);
  const copy = table.shownCopyOf(slot);
  writer.hold(copy);
  const news = (...letters) => {
    step(...letters);
    if (!table.isShown(slot)) writer.release(copy, table.hasDespawned(slot));
    const out = new BitWriter();
    writer.writePacket(out, table.tick);
    const source = new BitReader(out.finish());
    reader.readRows(source, readPacketHeader(source));
    return told.splice(0);
  };
  expect(news()).toEqual([['add', 2, 0]]);
  expect(news([1, 'pay', { coins: 9 }])).toEqual([]);
  expect(news([2, 'pay', { coins: 4 }])).toEqual([['change', 2, 4]]);
  expect(news([2, 'close', {}])).toEqual([['drop', 2, true]]);
});
