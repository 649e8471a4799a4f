import { openDeadLetter, openEntry } from '../../lib/store/entries.ts';
import type { Keys } from '../../lib/store/memory/keyspace.ts';

/** A world's keys as a test wants them: each row with its session and its mail, and each entry opened. */
export function storedWorld({ hashes, lists }: Pick<Keys, 'hashes' | 'lists'>) {
  const hash = (key: string) => [...(hashes.get(key) ?? [])];
  const listsUnder = (prefix: string) =>
    new Map([...lists].flatMap(([key, list]) => (key.startsWith(prefix) ? [[key.slice(prefix.length), list]] : [])));
  const regions = hash('regions').map(([index, text]) => {
    const { epoch, owner = null, version = null, sequence } = JSON.parse(text);
    return [
      Number(index),
      { epoch, zoneId: owner, schemaVersion: version, sequence, rows: rowsIn(hash(`rows:${index}`)) },
    ];
  });
  const opened = (prefix: string, name: (key: string) => unknown) =>
    new Map([...listsUnder(prefix)].map(([key, list]) => [name(key), list.map(openEntry)]));
  const logs = [...listsUnder('log:')].map(([name, list]) => [
    name,
    list.map(name.startsWith('dead') ? openDeadLetter : (entry) => JSON.parse(entry)),
  ]);
  return {
    regions: new Map(regions.sort(([a], [b]) => a - b)),
    inboxes: opened('inbox:', Number),
    mailboxes: opened('mailbox:', JSON.parse),
    avatars: new Map(hash('avatars').map(([name, text]) => [JSON.parse(name), JSON.parse(text.replace(/^\d+ /, ''))])),
    logs: new Map(logs),
    directory: hash('directory').map(([id]) => Number(id)),
  };
}

export function storedRows({ regions }) {
  return [...regions.values()].flatMap(({ rows }) => rows);
}

function rowsIn(records: [string, string][]) {
  const rows = new Map(records.flatMap(([key, text]) => (key.includes(':') ? [] : [[key, JSON.parse(text)]])));
  for (const [key, text] of records) {
    const [id, part] = key.split(':');
    if (part === undefined) continue;
    const row = rows.get(id);
    if (!row) throw new Error(`the record ${key} has no row`);
    if (part === 'session') row.avatar = JSON.parse(text);
    else (row.mail ??= []).push(JSON.parse(text));
  }
  return [...rows.values()];
}
