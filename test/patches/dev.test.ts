import { defineGame, defineSchema, t } from 'shardless';
import { connect } from 'shardless/client';
import { expect, test } from 'vitest';
import { silentLogger } from '../../lib/runtime/logger.ts';
import { startReloadable } from '../../services/host/start-dev.ts';
import { changed, heard } from './builds.ts';

test('dev patches its world and undoes that, outlives a migrate that throws, and starts afresh where it must', async ({
  onTestFinished,
}) => {
  const build = (changes, rules) =>
    defineGame(defineSchema(changed(changes)), {
      entities: { player: { commands: { run: (self) => void self.gold++ } } },
      ...rules,
    });
  const dev = await startReloadable(build({}), { port: 0, logger: silentLogger });
  const ann = await connect(dev.url);
  onTestFinished(() => ann.close().then(dev.close));
  const log = heard(ann);
  const titled = { entities: { player: { title: t.string(8).default('new') } } };
  for (const next of [build(titled), build(titled), build({})]) {
    expect(await dev.reload(next)).toBeUndefined();
    await ann.command('run', { n: 0 });
  }
  await expect(dev.reload(build({ version: 2 }, { migrate: () => expect.unreachable('mistyped') }))).rejects.toThrow(
    /mistyped/,
  );
  await ann.command('run', { n: 0 });
  expect([ann.self.gold, log]).toEqual([104, ['enter player', 'schema', 'schema']]);
  expect(await dev.reload(build({ entities: { wolf: undefined } }))).toMatch(/entities.wolf was removed/);
  await expect.poll(() => ann.self.gold, { timeout: 10_000 }).toBe(100);
});
