import { mkdtemp, readFile, readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, inject, test } from 'vitest';
import { Buildah } from './rig/buildah.ts';
import { Container } from './rig/container.ts';
import { Network } from './rig/network.ts';
import { ROOT, run } from './rig/programs.ts';

const buildah = new Buildah(inject('scratch'));
const emptyFolder = () => mkdtemp(join(inject('scratch'), 'folder-'));

/** Serves the image's game in one container and plays it from another. */
async function play(image) {
  const network = await Network.create();
  const server = await Container.start(network, ['server'], { image, args: ['dev', 'game.ts'] });
  await server.until(() => server.get(7701, '/readyz'));
  const args = ['bots', 'ws://server:7700', '--count', '3', '--duration', '2', '--max-errors', '0', '--json'];
  const report = JSON.parse(await (await Container.start(network, ['bots'], { image, args })).success());
  expect(report.connected).toBe(3);
  expect(report.bytesPerSecondPerClient).toBeGreaterThan(0);
  return server;
}

test('the image serves the demo on Node 24, as a user who is not root and can write nothing', async () => {
  const server = await play(inject('image'));
  expect(await server.get(7700, '/')).toContain('<canvas');
  expect(await server.exec('node', '--version')).toMatch(/^v24\./);
  expect(await server.exec('id', '-u')).toBe('1000\n');
  await expect(server.exec('touch', '/tmp/file')).rejects.toThrow('Read-only file system');
  expect(await server.stop(10)).toBe(0);
});

test('the image holds neither the source nor the tools that built it', async () => {
  const app = join(inject('image').root, 'app');
  const [files, modules] = [await readdir(app), await readdir(join(app, 'node_modules'))];
  expect(files).toEqual(expect.arrayContaining(['dist', 'LICENSE']));
  expect(files).not.toContain('lib');
  expect(modules).toContain('ioredis');
  expect(modules).not.toContain('typescript');
});

test('the image of a project that init made from a tarball serves that project', async () => {
  const folder = await emptyFolder();
  const npm = (cwd, ...args) => run(['npm', ...args, '--loglevel=error'], { cwd });
  const tarball = (await npm(ROOT, 'pack', '--pack-destination', folder)).trim().split('\n').at(-1);
  await npm(folder, 'init', '-y');
  await npm(folder, 'install', `./${tarball}`);
  await run(['node_modules/.bin/shardless', 'init', 'my-game'], { cwd: folder });
  const project = join(folder, 'my-game');
  await npm(project, 'install');
  await writeFile(join(project, '.env'), 'SHARDLESS_TOKEN_SECRET=not-for-the-image');

  const server = await play(await buildah.build(project));
  expect(await server.get(7700, '/')).toContain('<title>My game</title>');
  expect(await server.exec('id', '-u')).toBe('1000\n');
  expect(await server.exec('ls', '-A')).not.toContain('.env');
  expect(await server.stop(10)).toBe(0);
});

test('uWebSockets.js is installed from git, with only the binary that it loads', async () => {
  // A stand-in that is laid out like the makers' repository.
  const repository = await emptyFolder();
  const files = {
    'package.json': '{ "name": "uWebSockets.js", "version": "20.0.0", "main": "uws.js" }',
    'uws.js': "require.extensions['.node'] = () => {}; require('./uws_this.node');",
    'uws_this.node': '',
    'uws_other.node': '',
  };
  for (const [name, text] of Object.entries(files)) await writeFile(join(repository, name), text);
  const git = (...args) => run(['git', '-c', 'user.name=a', '-c', 'user.email=a@b', ...args], { cwd: repository });
  await git('init');
  await git('add', '.');
  await git('commit', '--no-gpg-sign', '-m', 'Stand in');

  const flags = ['--target', 'uws', '--volume', `${repository}:/stand-in:ro`];
  const { root } = await buildah.build(ROOT, { uws: 'git+file:///stand-in', flags });
  const installed = await readdir(join(root, 'uws/node_modules/uWebSockets.js'));
  expect(installed.sort()).toEqual(['package.json', 'uws.js', 'uws_this.node']);
});

test("init's Dockerfile differs from the demo's only in how it builds the game", async () => {
  const stages = async (file) =>
    (await readFile(join(ROOT, file), 'utf8'))
      .replace(/^#.*/, '')
      .split(/^FROM /m)
      .toSpliced(2, 1);
  expect(await stages('examples/starter/Dockerfile')).toEqual(await stages('Dockerfile'));
});
