import { hashOf, type StoredSchemas } from '../../../lib/cluster/schema-record.ts';
import { SetupError } from '../../../lib/runtime/errors.ts';
import { changedGeometry, isClash, lossesBetween, removedSpaces } from '../../../lib/schema/evolution.ts';
import type { Game } from '../../../lib/schema/game.ts';
import type { SchemaSpec } from '../../../lib/schema/spec.ts';

export interface Judgement {
  /** What the world's record is to be under the game. */
  schemas: StoredSchemas;
  /** The world has had its schema, or has a higher version. */
  goesBack: boolean;
}

/** Throws a SetupError if stored data could be lost by a game's schema. Only a `patch` may go back. */
export function judge(stored: StoredSchemas, { schema: { spec }, rules }: Game, how: 'patch' | 'start'): Judgement {
  const { current, patched } = stored;
  const [hash, currentHash] = [hashOf(spec), hashOf(current)];
  const had = new Set([...stored.earlier.map(hashOf), ...(stored.had ?? [])]);
  const isOlder = spec.version < current.version;
  const goesBack = hash !== currentHash && (isOlder || had.has(hash));

  for (const old of [current, ...(stored.later ?? [])]) {
    const geometry = changedGeometry(old, spec);
    if (geometry) refuse(geometry, FIXED);
  }
  if (how === 'start' && isOlder)
    refuse(`its version is ${spec.version}, and the world's is ${current.version}`, GO_BACK);
  if (how === 'start' && goesBack && patched) refuse('a patch has replaced it', GO_BACK);
  if (spec.version > current.version && !had.has(hash) && (rules.migrate || rules.upgrade))
    checkVersionIsFree(spec.version, stored.later ?? []);

  const [earlier, later]: SchemaSpec[][] = [[], []];
  for (const old of [current, ...stored.earlier, ...(stored.later ?? [])]) {
    const [space] = removedSpaces(old, spec);
    const losses = lossesBetween(old, spec);
    const migrates = old.version < spec.version && rules.migrate !== undefined;
    if (!space && old.version <= spec.version && (losses.length === 0 || migrates)) {
      if (old.version < spec.version) earlier.push(old);
      continue;
    }
    later.push(old);
    if (stored.later?.includes(old)) checkNames(old, migrates ? [] : losses);
    else if (goesBack && how === 'patch' && old.version >= spec.version) checkOnlyAdded(spec, old);
    else if (space) refuse(`spaces.${space[0]} was removed`, FIXED);
    else if (old.version < spec.version)
      refuse(`since version ${old.version}, ${listed(losses)}`, 'Give the game a migrate(row, from)');
    else
      refuse(
        listed(losses),
        `Raise the schema's version to ${spec.version + 1} and give the game a migrate(row, from)`,
      );
  }
  if (hash === currentHash) return { schemas: stored, goesBack };
  earlier.sort((a, b) => a.version - b.version);
  const schemas = { current: spec, earlier, later, had: [...had.add(currentHash)], patched: how === 'patch' };
  return { schemas, goesBack };
}

const FIXED = 'That is fixed for the life of a world. Put it back';
const GO_BACK = 'Start the newer game, or pass --upgrade to go back';

function checkOnlyAdded(older: SchemaSpec, later: SchemaSpec): void {
  const losses = lossesBetween(older, later);
  if (losses.length === 0) return;
  refuse(
    `it can't go back from version ${later.version}, which did more than add things: ${listed(losses)}`,
    `Run the old rules on that schema, or migrate forwards in a version ${later.version + 1}`,
  );
}

/** Rows and regions keep the version that the world has gone back from, so `migrate` and `upgrade` would pass them by. */
function checkVersionIsFree(version: number, later: readonly SchemaSpec[]): void {
  const highest = Math.max(...later.map((each) => each.version));
  if (version > highest) return;
  refuse(
    `the world has gone back from another schema of version ${highest}, and what that stored would miss this game's migrate and upgrade`,
    `Raise the schema's version to ${highest + 1}`,
  );
}

function checkNames(later: SchemaSpec, losses: readonly string[]): void {
  const clashes = losses.filter(isClash);
  if (clashes.length === 0) return;
  refuse(
    `the world has gone back from version ${later.version}, whose values are still stored, and since that ${listed(clashes)}`,
    `Choose another name, or raise the version above ${later.version} and give the game a migrate(row, from)`,
  );
}

function listed(losses: readonly string[]): string {
  return losses.slice(0, 3).join('; ') + (losses.length > 3 ? `; and ${losses.length - 3} more` : '');
}

function refuse(problem: string, remedy: string): never {
  throw new SetupError(`This schema can't open the stored world: ${problem}. ${remedy}, or use another --world.`);
}
