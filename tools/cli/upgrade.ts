import { waitingIn, zonesIn } from '../../lib/cluster/members.ts';
import { goAheadNow, patchIn } from '../../lib/cluster/patch.ts';
import { hashOf } from '../../lib/cluster/schema-record.ts';
import { SetupError } from '../../lib/runtime/errors.ts';
import type { ClusterState } from '../../lib/store/store.ts';
import { differencesOf, judgeClients } from '../../services/host/patch-check/differences.ts';
import { RowCheck, type RowReport } from '../../services/host/patch-check/row-check.ts';
import { judge, type Judgement } from '../../services/zone/patch/judge.ts';
import { loadGame } from './serve.ts';
import { type StoredWorld, withWorld, type WorldFlags } from './stored-world.ts';
import { jsonOf, printable, table } from './terminal.ts';

const PROGRESS_MS = 1000;

export function upgradeCommand(flags: WorldFlags & { now?: boolean; check?: string }): Promise<void> {
  const { now, check, json } = flags;
  if (now && check !== undefined) throw new SetupError('Pass --now or --check, not both.');
  return withWorld(flags, async (world) => {
    if (check !== undefined) return checkGameFile(world, check, json);
    if (now && !(await goAheadNow(world.store)))
      throw new SetupError('No zone is waiting to patch the world. Start the new ones with --upgrade.');
    const status = statusOf(world, await world.store.look());
    console.log(json ? jsonOf(status, 2) : describePatch(status));
  });
}

interface PatchStatus {
  world: string;
  version: number;
  zones: number;
  /** Entities in its regions that only a later schema can hold. */
  shelved: number;
  patch: { version: number; needs: number; goesBack: boolean; now: boolean } | null;
  waiting: { id: string; version: number; state: 'loading' | 'loaded' | 'spare' | 'refused' }[];
}

function statusOf({ name, schemas }: StoredWorld, state: ClusterState): PatchStatus {
  const zones = zonesIn(state);
  const patch = waitingIn(state).length > 0 ? patchIn(state) : null;
  const waiting = waitingIn(state).map(
    ({ id, waitsWith: { hash, version, loaded } }): PatchStatus['waiting'][number] => {
      if (patch && patch.hash !== hash) return { id, version, state: 'refused' };
      return {
        id,
        version,
        state: loaded.length > 0 ? 'loaded' : !patch || patch.holders.includes(id) ? 'loading' : 'spare',
      };
    },
  );
  return {
    world: name,
    version: schemas.current.version,
    zones: zones.length,
    shelved: zones.reduce((sum, { shelved = 0 }) => sum + shelved, 0),
    patch: patch && { version: patch.version, needs: patch.holders.length, goesBack: patch.goesBack, now: patch.now },
    waiting,
  };
}

function describePatch({ world, version, zones, shelved, patch, waiting }: PatchStatus): string {
  const lines = [`World "${world}" has schema version ${version}, and runs on ${counted(zones, 'zone')}.`];
  if (shelved > 0) lines.push(`Stored but not loaded, because only a later schema can hold them: ${shelved}.`);
  if (waiting.length === 0) return [...lines, 'No patch is waiting.'].join('\n');
  lines.push(
    '',
    table([['Waiting zone', 'Version', 'State'], ...waiting.map((zone) => [zone.id, zone.version, zone.state])]),
    '',
  );
  const missing = (patch?.needs ?? 0) - waiting.filter(({ state }) => state !== 'refused').length;
  if (patch?.goesBack && !patch.now)
    lines.push('The world has had this schema, or a higher version, so it waits for: shardless upgrade --now');
  else if (missing > 0 && !patch!.now)
    lines.push(`It waits for ${counted(missing, 'more zone')}. To go ahead without: shardless upgrade --now`);
  else lines.push('It goes ahead as soon as they have loaded.');
  return lines.join('\n');
}

async function checkGameFile({ store, schemas }: StoredWorld, path: string, json = false): Promise<void> {
  const { game } = await loadGame(path);
  const { spec } = game.schema;
  const say = (line: string): void => void (json || console.log(printable(line)));
  const differences = differencesOf(schemas.current, spec);
  const isReordered = differences.length === 0 && hashOf(spec) !== hashOf(schemas.current);
  say(
    differences.length > 0
      ? 'Differences:'
      : isReordered
        ? 'The same things are declared in another order.'
        : "The schema is the world's.",
  );
  for (const difference of differences) say(`  ${difference}`);
  const clients = judgeClients(schemas, spec);
  say('Clients:');
  for (const { version, current, admitted, reason } of clients)
    say(
      `  built with version ${version}${current ? " (the world's)" : ''}: ${admitted ? 'admitted' : `refused, because ${reason}`}`,
    );

  let [judgement, problem, rows]: [Judgement?, string?, RowReport?] = [];
  try {
    judgement = judge(schemas, game, 'patch');
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    problem = error.message;
  }
  if (judgement) {
    const check = new RowCheck(store, game, judgement.schemas);
    const progress = setInterval(
      () => console.error(`Checked ${counted(check.report.rows, 'row')} so far`),
      PROGRESS_MS,
    );
    rows = await check.run().finally(() => clearInterval(progress));
    say(
      `Rows: ${rows.rows} checked, ${rows.deleted} to be deleted, ${rows.shelved} to stay stored but not loaded, ${rows.failed} failed`,
    );
    for (const example of rows.examples) say(`  ${example}`);
    if (rows.failed > 0) problem = `The game can't take ${counted(rows.failed, 'row')}. Mend its migrate(row, from).`;
  }
  say(problem ?? `It can patch the world${judgement!.goesBack ? ', once told to with: shardless upgrade --now' : '.'}`);
  if (json)
    console.log(jsonOf({ ok: !problem, problem, goesBack: judgement?.goesBack, differences, clients, rows }, 2));
  if (problem) process.exitCode = 1;
}

const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;
