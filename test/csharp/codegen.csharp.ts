import { cp, mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { defineSchema, t } from 'shardless';
import { expect, test } from 'vitest';
import { build } from '../../bench/csharp/dotnet.ts';
import { generateCsharp } from '../../tools/codegen/csharp.ts';
import { ROOT } from '../docs/pages.ts';
import { Cluster } from '../support/cluster.ts';
import { modelOf } from '../wire/arbitraries.ts';
import { randomGame } from './random-game.ts';

const STARTER = join(ROOT, 'examples/starter/game.ts');

const AWKWARD =
  `class int event value params base this default cancellation command name payload sender Field field item Item
  equals ToString GetType finalize max_hp maxHp max-hp MaxHp MaxHp_2 _ __ _1 _v _v1 ß ǆ 漢字 𐐀 a² a.b a:b get_Hp hp Id X Kind Key
  slots ReadSlot fromValue raiseEach readField toValue received Sdk Own Sys System Shardless Generic Threading Task Entity Value Client GameClient
  GameChoices GameInput PredictedSelf JoinParams GameEvents connect Self dynamic record var file required await`.split(
    /\s+/,
  );

function awkwardSchema() {
  const each = (make) => Object.fromEntries(AWKWARD.map((name, i) => [name, make(i)]));
  const choice = t.enum(...AWKWARD, '', '1', '"\\', '\u2028', 'value__', '*/ </summary>');
  const sorts = [
    t.int(0, 9),
    choice,
    t.entity(),
    t.list(t.list(t.struct({ choice }), 2), 2),
    t.struct({}),
    t.bool().default(true),
  ];
  const fields = each((i) => sorts[i % sorts.length]);
  const records = each((i) => ({
    [AWKWARD[i]]: t.struct({ [AWKWARD[i]]: t.enum(`${i}`) }),
    ...(i % 20 === 0 && fields),
  }));
  return defineSchema({
    world: { width: 100, height: 100 },
    interest: { radius: 10 },
    avatar: 'class',
    entities: records,
    keyed: { guild: { ...fields, map: t.map(t.entity(), t.struct(fields), 2), byChoice: t.map(choice, sorts[3], 2) } },
    ...{ input: fields, params: fields, commands: records, results: records, events: records },
  });
}

/** Just enough of each engine for the manual's scripts. */
const ENGINES = `
namespace UnityEngine {
  public class Object { public static void Destroy(Object it) { } }
  public class MonoBehaviour : Object { }
  public class Transform { public Vector3 position; }
  public class GameObject : Object { public Transform transform; public static GameObject CreatePrimitive(PrimitiveType type) => null; }
  public static class Debug { public static void Log(object text) { } }
  public enum PrimitiveType { Capsule }
  public struct Vector3 { public Vector3(float x, float y, float z) { } }
  public static class Input { public static float GetAxisRaw(string name) => 0; }
}
namespace Godot {
  public class Node2D {
    public virtual void _Ready() { } public virtual void _Process(double delta) { } public virtual void _Draw() { } public virtual void _ExitTree() { }
    public void QueueRedraw() { } public void DrawCircle(Vector2 at, float radius, Color colour) { }
  }
  public struct Vector2 { public Vector2(float x, float y) { } }
  public struct Color { }
  public static class GD { public static void Print(string text) { } }
  public static class Colors { public static Color White => default; }
  public static class Input { public static float GetAxis(string less, string more) => 0; }
}`;

async function folder(context) {
  const cluster = await Cluster.create(context, { url: '' });
  const out = join(cluster.dir, 'my gâme');
  const codegen = (game, ...flags) => cluster.run(['codegen', game, '--lang', 'csharp', '--out', out, ...flags]).exited;
  return { cluster, out, codegen, file: join(out, 'GameTypes.g.cs') };
}

test("the manual's scripts, awkward names and random schemas compile as C# 9, beside a copy of the SDK", async (context) => {
  const { cluster, out, codegen } = await folder(context);
  expect((await codegen(STARTER, '--with-sdk')).code).toBe(0);
  const scripts = [
    ...(await readFile(join(ROOT, 'docs/csharp.md'), 'utf8')).matchAll(/```csharp\n(\/\/ (\S+)[^]*?)```/g),
  ];
  expect(scripts).toHaveLength(3);
  for (const [, code, name] of scripts) await cluster.write(name, code);
  await cluster.write('Engines.cs', ENGINES);
  await cluster.write('Game.cs', 'class Game { object made = new Locks.PlayerLock(null, true); }');
  const lock = t.struct({ target: t.entity(), hard: t.bool() });
  await writeFile(join(out, 'Locks.cs'), generateCsharp(modelOf({ player: { lock } }).spec, 'Locks'));
  await writeFile(join(out, 'Awkward.cs'), generateCsharp(awkwardSchema().spec, 'Own.Sdk.Class'));
  for (let seed = 1; seed <= 12; seed++)
    await writeFile(join(out, `Random${seed}.cs`), generateCsharp(randomGame(seed).game.schema.spec, `Random${seed}`));
  await cp(join(ROOT, 'nuget.config'), join(cluster.dir, 'nuget.config'));
  const settings = '<TargetFramework>netstandard2.1</TargetFramework><LangVersion>9.0</LangVersion>';
  build(
    await cluster.write(
      'Copied.csproj',
      `<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup>${settings}</PropertyGroup></Project>`,
    ),
  );
});

test('the types hold nothing that a client may not see', () => {
  const secret = t.enum('secret choice');
  const { spec } = defineSchema({
    world: { width: 400, height: 400, regions: [2, 2] },
    interest: { radius: 10, kinds: { wolf: 77 } },
    avatar: 'player',
    entities: {
      player: { shown: t.int(0, 9).audited(), secretField: secret.server() },
      wolf: { secretOwned: secret.owner() },
    },
    keyed: { guild: { secretFunds: t.struct({ secret }).server() } },
    messages: { secretMessage: { secret } },
    replies: { secretMessage: { secret } },
    outputs: { secretOutput: { secret } },
  });
  const code = generateCsharp(spec, 'Game');
  expect([/secret|audited|77|\[2,2]/i.exec(code)?.[0], code.includes('long Shown')]).toEqual([undefined, true]);
});

test('--check tells what is stale and writes nothing, however git has saved the files', async (context) => {
  const { out, codegen, file } = await folder(context);
  const check = async (game = STARTER) => (await codegen(game, '--check', '--with-sdk')).code;
  expect([await check(), await readdir(out).catch(({ code }) => code)]).toEqual([1, 'ENOENT']);
  await codegen(STARTER, '--with-sdk');
  const text = await readFile(file, 'utf8');
  await writeFile(file, `\ufeff${text.replaceAll('\n', '\r\n')}`);
  expect([await check(), await check(join(ROOT, 'examples/demo/game.ts'))]).toEqual([0, 1]);

  await writeFile(join(out, 'ShardlessSdk/Old.cs'), text);
  await writeFile(join(out, 'ShardlessSdk/Mine.cs'), 'class Mine { }');
  expect(await check()).toBe(1);
  await codegen(STARTER, '--with-sdk');
  expect([await check(), (await readdir(join(out, 'ShardlessSdk'))).filter((name) => /Old|Mine/.test(name))]).toEqual([
    0,
    ['Mine.cs'],
  ]);
});

test("a mistake is named, and a file of the user's own is left alone", async (context) => {
  const { cluster, out, codegen, file } = await folder(context);
  await mkdir(out);
  await writeFile(file, 'class Mine { }');
  for (const [run, message] of [
    [codegen(STARTER), /GameTypes.g.cs does not start as/],
    [codegen(STARTER, '--namespace', 'my.class'), /"my.class" can't be the namespace/],
    [codegen(STARTER, '--lang', 'java'), /one of: csharp/],
    [codegen(STARTER, '--out', file), /Can't use .* for --out/],
    [codegen('nothing.ts'), /no game file/],
    [cluster.run(['codegen', STARTER, '--lang', 'csharp']).exited, /--out is missing/],
  ])
    expect(await run).toMatchObject({ code: 1, stderr: expect.stringMatching(message) });
  expect(await readFile(file, 'utf8')).toBe('class Mine { }');
});
