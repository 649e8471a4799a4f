import { PLAYER_GOLD, REGION_GOLD } from './bank-game.ts';
import { storedRows, type storedWorld } from './stored-world.ts';

/** One consistent state of a store. */
type Stored = ReturnType<typeof storedWorld>;

export interface Audit {
  /** Empty if all is well. */
  faults: string[];
  /** Every row and every letter, wherever it is. */
  rows: { id: number; y: number; fields: Record<string, never> }[];
  letters: { name: string; payload: Record<string, never> }[];
  /** Parsed rows, by id. */
  entities: Map<number, { id: number; kind: string; x: number; y: number; fields: Record<string, unknown> }>;
  /** By player: the numbers of the commands that took effect, in order. */
  ledgers: Map<string, number[]>;
}

/** Checks that gold is conserved, beside what holds for any game. */
export function auditBank(stored: Stored): Audit & { gold: number } {
  const audit = auditStored(stored);
  const amounts = [
    ...audit.letters.map(({ payload }) => payload.amount ?? 0),
    ...audit.rows.map(({ fields }) => fields.gold),
  ];
  const gold = amounts.reduce((sum, amount) => sum + amount, 0);
  const populated = [...stored.regions.values()].filter((region) => region.schemaVersion !== null).length;
  const minted = populated * REGION_GOLD + audit.ledgers.size * PLAYER_GOLD;
  if (gold !== minted) audit.faults.push(`there is ${gold} gold, but ${minted} was made`);
  return { ...audit, gold };
}

/** Checks that everything exists once, and that no command in a `ledger` field ran twice or out of order. */
export function auditStored(stored: Stored): Audit {
  const waiting = [...stored.inboxes.values(), ...stored.mailboxes.values()].flat();
  const entries = (wanted: string) => waiting.flatMap(({ type, value }) => (type === wanted ? [value] : []));
  const rows = [
    ...storedRows(stored),
    ...stored.avatars.values(),
    ...entries('entity'),
    ...stored.unseen.filter(({ avatar }) => avatar),
  ];
  const keyed = stored.unseen.filter(({ avatar }) => !avatar);
  const mail = [...rows, ...keyed].flatMap((row) => row.mail ?? []);
  const letters = [...entries('letter'), ...entries('undeliverable'), ...(stored.logs.get('dead') ?? []), ...mail];
  const audit: Audit = { faults: [], rows, letters, entities: new Map(), ledgers: new Map() };
  const { faults, entities, ledgers } = audit;

  for (const row of rows) {
    if (entities.has(row.id)) faults.push(`the ${row.kind} ${row.id} exists twice`);
    entities.set(row.id, row);
    if (!row.avatar) continue;
    const player = row.avatar.player.id;
    const { ledger } = row.fields;
    if (ledgers.has(player)) faults.push(`${player} has two avatars`);
    ledgers.set(player, ledger);
    const wrong = ledger.findIndex((n: number, i: number) => i > 0 && n <= ledger[i - 1]);
    if (wrong >= 0) faults.push(`${player}'s command ${ledger[wrong]} ran after ${ledger[wrong - 1]}`);
  }

  const names = keyed.flatMap(({ name, waking }) => (waking ? [] : [name]));
  for (const [i, name] of names.entries()) if (names.indexOf(name) < i) faults.push(`the key ${name} exists twice`);

  const listed = new Set(stored.directory);
  const unborn = new Set(entries('session').flatMap(({ id, create }) => (create ? [id] : [])));
  for (const id of listed) if (!entities.has(id) && !unborn.has(id)) faults.push(`entity ${id} has vanished`);
  for (const id of entities.keys()) if (!listed.has(id)) faults.push(`entity ${id} is not in the directory`);
  return audit;
}
