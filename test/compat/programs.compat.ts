import { describe, expect, test } from 'vitest';
import { PAIRS, outputOf, runTool, scratchFolder, startCommand, startProgram } from './rig/builds.ts';
import { Party } from './rig/party.ts';
import { linkPackages } from './rig/project.ts';
import { resultOf } from './rig/refusal.ts';
import { sell } from './rig/shop.ts';
import { World } from './rig/world.ts';

describe.concurrent.each(PAIRS)('programs written for $version', ({ release, today }) => {
  // The release's turn shows that the programs ask for nothing that it did not offer.
  for (const build of [release, today]) {
    test(`a back end, a game and the demo compile against the declarations of ${build.name}`, async () => {
      const files = await runTool(build.project, 'node_modules/.bin/tsc', '--listFiles');
      expect(files).toContain('/back-end.ts');
      expect(files).toContain('/demo/client/main.ts');
    });

    test(`a back end and embedded services run on the package of ${build.name}`, async (context) => {
      const world = await World.create(context);
      const services = await world.launch((port, adminPort) =>
        startProgram(build, 'embed', [world.redis, world.name, `${port}`, `${adminPort}`]),
      );
      const party = await Party.gather(world, [build], [services.url]);
      await sell(build, world, party);
      await party.checkBooks();

      services.signal('SIGTERM');
      expect(await resultOf(services)).toEqual({
        address: expect.stringMatching(/^127\.0\.0\.1:\d+$/),
        url: services.url,
        port: services.port,
        engine: expect.stringMatching(/^u?ws$/),
      });
    });
  }

  test("the starter that its init makes compiles and passes its test on today's package", async () => {
    const project = scratchFolder(release);
    await outputOf(startCommand(release, ['init', project]));
    linkPackages(project, today.root, release.root);
    await runTool(project, 'npm', 'run', 'check');
    expect(await runTool(project, 'npm', 'test')).toMatch(/ pass [1-9]/);
  });
});
