import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';
import { NodeProcess } from '../../support/node-process.ts';
import { ended, manifestOf, outputOf, scratchFolder, startCommand, type Build } from './builds.ts';

/** The names that users import, such as shardless/client. */
export const entryPointsOf = (build: Build): string[] =>
  Object.keys(manifestOf(build).exports).map((path) => `shardless${path.slice(1)}`);

const modulesOf = (build: Build): string[] => entryPointsOf(build).filter((name) => !name.endsWith('.json'));

export async function valuesOf(build: Build): Promise<string[]> {
  const code = `for (const from of process.argv.slice(1))
    for (const [name, value] of Object.entries(await import(from))) console.log(from, name, typeof value);`;
  const child = new NodeProcess(['--input-type=module', '-e', code, ...modulesOf(build)], { cwd: build.project });
  return (await outputOf(child)).trim().split('\n');
}

/** These depend on a kind, and a keyed one has no position. So their members are those for a kind that has a place. */
const FOR_A_KIND = ['Self', 'Ctx', 'Rules'];
const WOLF_GAME = `import * as S from 'shardless';
const schema = S.defineSchema({
  world: { width: 9, height: 9 }, interest: { radius: 1 }, avatar: 'player', entities: { player: {}, wolf: {} },
});
${FOR_A_KIND.map((name) => `export type ${name} = S.${name}<typeof schema, 'wolf'>;`).join('\n')}`;

/** Each declared export, as a type or a value, and each of its public members. */
export function declarationsOf(build: Build): string[] {
  const file = join(build.project, 'entry-points.mts');
  writeFileSync(
    file,
    modulesOf(build).reduce((text, name) => `${text}import '${name}';\n`, ''),
  );
  const wolfFile = join(build.project, 'wolf-game.mts');
  writeFileSync(wolfFile, WOLF_GAME);
  const program = ts.createProgram([file, wolfFile], { module: ts.ModuleKind.NodeNext, strict: true, types: [] });
  const checker = program.getTypeChecker();
  const forAWolf = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(wolfFile)));
  const isPublic = ({ name, valueDeclaration }: ts.Symbol) =>
    /^[a-z]/i.test(name) &&
    !(
      valueDeclaration &&
      ts.getCombinedModifierFlags(valueDeclaration) & ts.ModifierFlags.NonPublicAccessibilityModifier
    );
  const withMembers = (name: string, type: ts.Type) => [
    name,
    ...checker.getPropertiesOfType(type).flatMap((member) => (isPublic(member) ? `${name}.${member.name}` : [])),
  ];

  return program.getSourceFile(file).statements.flatMap(({ moduleSpecifier }: ts.ImportDeclaration) => {
    const from = (moduleSpecifier as ts.StringLiteral).text;
    const module = checker.getSymbolAtLocation(moduleSpecifier);
    if (!module) throw new Error(`${from} has no declarations in ${build.name}`);
    return checker.getExportsOfModule(module).flatMap((exported) => {
      const declared = exported.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
      const symbol = forAWolf.find(({ name }) => name === exported.name) ?? declared;
      const [asType, asValue] = [`${from} type ${exported.name}`, `${from} value ${exported.name}`];
      return [
        ...(symbol.flags & ts.SymbolFlags.Type ? withMembers(asType, checker.getDeclaredTypeOfSymbol(symbol)) : []),
        ...(symbol.flags & ts.SymbolFlags.Value ? withMembers(asValue, checker.getTypeOfSymbol(symbol)) : []),
      ];
    });
  });
}

/** From --help: `zone`, `zone --port <value>`, `gateway --guests` and so on. */
export async function commandsOf(build: Build): Promise<string[]> {
  const help = (...command: string[]) => outputOf(startCommand(build, [...command, '--help']));
  const flagsIn = (text: string) =>
    [...text.matchAll(/^ {2}(?:(-\w), )?(--[\w-]+)( <)?/gm)].flatMap(([, short, long, value]) =>
      (short ? [short, long] : [long]).map((flag) => (value ? `${flag} <value>` : flag)),
    );
  const top = await help();
  const found = flagsIn(top);
  for (const [, command] of top.slice(top.indexOf('Commands:')).matchAll(/^ {2}(?!help)([a-z][\w-]*)/gm)) {
    found.push(command, ...flagsIn(await help(command)).map((flag) => `${command} ${flag}`));
  }
  return found;
}

/** All of the compiled code and the manual that a release ships. */
export function shippedText(release: Build): string {
  const folders = ['dist', 'docs'].map((folder) => join(release.root, folder));
  return folders
    .flatMap((folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name)))
    .filter((file) => /\.(js|md)$/.test(file))
    .map((file) => readFileSync(file, 'utf8'))
    .join('\n');
}

/** Whatever may be a variable of a release: one for each flag, each that it mentions, and a file for each of those. */
export async function possibleVariables(release: Build): Promise<string[]> {
  const flags = (await commandsOf(release)).flatMap((line) => /--([\w-]+)/.exec(line)?.[1] ?? []);
  const mentioned = shippedText(release).match(/SHARDLESS_\w+/g);
  return [
    ...new Set([
      ...flags.map((flag) => `SHARDLESS_${flag.toUpperCase().replaceAll('-', '_')}`),
      ...mentioned.flatMap((name) => [name, `${name}_FILE`]),
    ]),
  ];
}

/** A build warns of each variable that no command reads. These are the others. */
export async function variablesKnownTo(build: Build, names: string[]): Promise<string[]> {
  const env = Object.fromEntries(names.map((name) => [name, '1']));
  const { code, stderr } = await ended(startCommand(build, ['init', scratchFolder(build)], env));
  if (code !== 0) throw new Error(stderr);
  const unknown = stderr.match(/SHARDLESS_\w+/g) ?? [];
  return names.filter((name) => !unknown.includes(name));
}
