import { existsSync, realpathSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { hashOf } from '../../lib/cluster/schema-record.ts';
import type { Game } from '../../lib/schema/game.ts';
import { clientSpec, firstDifference } from '../../lib/schema/spec.ts';
import { DEFAULT_HOST, hostAndPort } from '../../services/host/service.ts';
import { buildSite, type Site } from '../../services/host/site/site.ts';
import { type DevOptions, type ReloadableDev, startReloadable } from '../../services/host/start-dev.ts';
import { loadBotScript } from './bot-script.ts';
import { DevBots } from './dev-bots.ts';
import { describeFailure, fail } from './exit.ts';
import { LiveReload } from './live-reload.ts';
import { Mending } from './mending.ts';
import { DEMO_GAME, loadGame, type LogFlags, loggerFor, secrets, serve } from './serve.ts';
import { Watcher } from './watcher.ts';

const DEMO_BOTS = join(dirname(DEMO_GAME), 'bot', 'main.ts');

type DevFlags = Omit<DevOptions, 'botScript'> & LogFlags & { botScript?: string };

export async function devCommand(path: string | undefined, flags: DevFlags): Promise<void> {
  const logger = loggerFor({ logFormat: 'pretty', logLevel: 'warn', ...flags });
  const entry = resolve(path ?? DEMO_GAME);
  const beside = join(dirname(entry), 'client');
  const client = flags.client ?? (existsSync(join(beside, 'index.html')) ? beside : undefined);
  const live = new LiveReload();
  const loadSite = async (): Promise<Site | undefined> => (client === undefined ? undefined : buildSite(client));
  const isDemo = existsSync(entry) && realpathSync(entry) === DEMO_GAME;
  const botPath = flags.botScript ?? (flags.bots && isDemo ? DEMO_BOTS : undefined);
  const mending = new Mending(botPath === undefined ? [entry] : [entry, botPath], client);
  let { game, files, site, botFiles } = await mending.load(async () => ({
    ...(await loadGame(path)),
    site: await loadSite(),
    botFiles: (await loadBotScript(botPath)).files,
  }));
  const options = { ...flags, ...secrets(), botScript: undefined, logger, onFatal: fail };
  const dev = await serve(logger, async (signal) => {
    const bots = botPath !== undefined && flags.bots ? new DevBots(botPath, flags.bots, signal) : undefined;
    const randomBots = bots ? 0 : flags.bots;
    const world = await startReloadable(game, { ...options, bots: randomBots, signal }, (at) => live.page(at, site));
    await bots?.restart(world.url);
    const close = async (): Promise<void> => {
      await bots?.close();
      await world.close();
    };
    return { ...world, bots, stopping: signal, close };
  });

  const sources = (): string[] => [...files, ...botFiles];
  const folders = (): string[] => [...sources().map((file) => dirname(file)), ...(site?.folders ?? [])];
  let gameIsStale = false;
  let botsAreStale = false;
  /** While it does not load, this stands for the latest try. */
  let broken: object | undefined;
  let pageIsStale = false;
  const watcher = new Watcher(async (changed) => {
    gameIsStale ||= changed.some((file) => files.includes(file));
    botsAreStale ||= changed.some((file) => botFiles.includes(file));
    // It may have failed on a file that it reads itself.
    const cause = changed.find(
      (file) =>
        sources().includes(file) || site?.dependsOn(file) || (broken && /\.([cm]?[jt]sx?|json|txt)$/i.test(file)),
    );
    if (cause === undefined) return;
    try {
      const ofPage = changed.filter((file) => site?.dependsOn(file));
      const next = gameIsStale ? await loadGame(path) : { game, files };
      const isPatch = hashOf(next.game.schema.spec) !== hashOf(game.schema.spec);
      files = next.files;
      // What the page shares with the game needs no new page, if that is a schema which it can't tell from its own.
      pageIsStale ||=
        broken !== undefined ||
        ofPage.some((file) => !files.includes(file) || !isPatch || !looksAlike(game, next.game));
      site = await loadSite();
      if (botsAreStale) botFiles = (await loadBotScript(botPath)).files;
      if (dev.stopping.aborted) return;
      watcher.watch(folders());
      const whyAfresh = gameIsStale ? await dev.reload(next.game) : undefined;
      game = next.game;
      if (botsAreStale || whyAfresh) await dev.bots?.restart(dev.url);
      if (pageIsStale || whyAfresh) live.succeeded();
      [gameIsStale, botsAreStale, pageIsStale, broken] = [false, false, false, undefined];
      mending.forget();
      if (whyAfresh) console.log(`${whyAfresh}\nSo the world has been started afresh.`);
      console.log(`Reloaded after a change to ${relative('.', cause)}.`);
    } catch (error) {
      if (dev.stopping.aborted) return;
      const attempt = (broken = {});
      live.failed(describeFailure(error));
      mending.report(error);
      void mending.untilChanged(() => broken !== attempt).then(() => broken === attempt && watcher.note(cause));
    }
  });
  watcher.watch(folders());
  console.log(banner(path, game, flags, dev, site !== undefined));
}

function looksAlike(...games: [Game, Game]): boolean {
  const [old, next] = games.map(({ schema }) => schema.spec);
  return (
    old.version >= (next.oldestClient ?? 0) && firstDifference(clientSpec(old), clientSpec(next), '') === undefined
  );
}

function banner(path: string | undefined, game: Game, flags: DevFlags, dev: ReloadableDev, hasPage: boolean): string {
  const { width, height, regions, tickRate } = game.schema.world;
  const admin = `http://${hostAndPort(flags.host ?? DEFAULT_HOST, dev.adminPort)}`;
  const lines = [
    `Shardless is running ${path ?? 'the demo'}${flags.bots ? ` with ${flags.bots} bots` : ''}.`,
    '',
    ...(hasPage ? [`Play       ${dev.url.replace('ws', 'http')}`] : []),
    ...(dev.inspector ? [`Inspect    ${admin}/inspector/`] : []),
    `Connect    ${dev.url} (${dev.engine}${dev.udpPort ? `, with UDP on port ${dev.udpPort}` : ''})`,
    `Metrics    ${admin}/metrics`,
    `Load it    npx shardless bots ${dev.url} --count 100`,
    `World      ${width} × ${height} in ${regions.join(' × ')} regions, ${tickRate} ticks a second, ${flags.redis ? 'stored in Redis' : 'in memory'}`,
    '',
    'It reloads when you save, and keeps the world. Press Ctrl-C to stop.',
  ];
  return `\n${lines.map((line) => line && `  ${line}`).join('\n')}\n`;
}
