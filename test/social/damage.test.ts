import { connect } from 'shardless/client';
import { expect, test } from 'vitest';
import { Binding } from '../../lib/client/binding.ts';
import { Watched } from '../../lib/client/watched.ts';
import { WireError } from '../../lib/model/bits.ts';
import { Model } from '../../lib/model/model.ts';
import { decodeAnswer } from '../../lib/protocol/commands.ts';
import { TO_CLIENT } from '../../lib/protocol/protocol.ts';
import { seededRandom } from '../../lib/runtime/random.ts';
import { clientSpec } from '../../lib/schema/spec.ts';
import { mutateBytes } from '../fuzz/mutate.ts';
import { guild, stock, town } from './town.ts';

test('a damaged watch message or answer is read, or refused as unreadable', async () => {
  const { world, game, as, at, does } = await town();
  const platform = world.cluster.platform(0);
  const messages = [];
  const open = (url, events) =>
    platform.open(url, { ...events, message: (bytes) => (messages.push(bytes.slice()), events.message(bytes)) });
  const ann = await world.until(connect('ws://test', { token: '{"sub":"ann"}', platform: { ...platform, open } }));
  await at(guild('a'), (self) => void (self.members.set(ann.self.id, true), (self.lots = stock(9))));
  await as(
    ann,
    (_, ctx) => (
      ctx.watch(guild('a')),
      ctx.ask(
        guild('a'),
        'query',
        does(() => ({ value: 1 })),
      )
    ),
    'query',
  );
  await world.step(5);
  await at(guild('a'), ({ lots }, ctx) => (lots.delete(7), ctx.emit('said', { n: 1 }, { to: 'watchers' })));
  await at(guild('a'), (self) => self.members.clear());
  await world.step(5);

  const model = new Model(clientSpec(game.schema.spec));
  const [watches, answers] = [TO_CLIENT.watch, TO_CLIENT.asked].map((type) =>
    messages.filter(([first]) => first === type),
  );
  expect([watches.length, answers.length]).toEqual([4, 2]);
  const binding = new Binding(undefined);
  binding.bind({ schema: model.spec });
  const random = seededRandom(1);
  let refused = 0;
  for (let round = 0; round < 6000; round++) {
    const watched = new Watched(binding, () => {});
    try {
      for (const [i, bytes] of watches.entries()) watched.receive(i === round % 4 ? mutateBytes(random, bytes) : bytes);
      decodeAnswer(mutateBytes(random, answers[round % 2]), model);
    } catch (error) {
      if (!(error instanceof WireError)) throw error;
      refused++;
    }
  }
  expect(refused).toBeGreaterThan(100);
});
