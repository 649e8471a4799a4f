import { openDeadLetter, openEntry } from '../../lib/store/entries.ts';
import type { Keys } from '../../lib/store/memory/keyspace.ts';

/** A world's keys as a test wants them: each row with its session and its mail, and each entry opened. */
export function storedWorld({ hashes, lists }: Pick<Keys, 'hashes' | 'lists'>) {
  const hash = (key: string) => [...(hashes.get(key) ?? [])];
  const listsUnder = (prefix: string) =>
    new Map([...lists].flatMap(([key, list]) => (key.startsWith(prefix) ? [[key.slice(prefix.length), list]] : [])));
  const regions = [...hash('regions'), ...hash('instances')].map(([index, text]) => {
    const { epoch, owner = null, version = null, sequence, name, closed } = JSON.parse(text);
    return [
      Number(index),
      {
        epoch,
        zoneId: owner,
        schemaVersion: version,
        sequence,
        rows: rowsIn(hash(`rows:${index}`)),
        ...(name && { name, closed }),
      },
    ];
  });
  const opened = (prefix: string, name: (key: string) => unknown) =>
    new Map([...listsUnder(prefix)].map(([key, list]) => [name(key), list.map(openEntry)]));
  const logs = [...listsUnder('log:')].map(([name, list]) => [
    name,
    list.flatMap((entry, i) =>
      entry === '' ? [] : name.startsWith('dead') ? openDeadLetter(entry, i) : JSON.parse(entry),
    ),
  ]);
  const inboxes = opened('inbox:', Number);
  const fetched = [...inboxes.values()].flat().flatMap(({ type, row }) => (type === 'sleeper' && row ? [row] : []));
  const asleep = hash('avatars').map(([name, text]) => [JSON.parse(name), text.replace(/^\d+ /, '')]);
  return {
    regions: new Map(
      regions
        .sort(([a], [b]) => a - b)
        .map(([index, region]) => [index, { ...region, rows: region.rows.filter(({ woken }) => !woken) }]),
    ),
    /** Keyed entities wherever they are, avatars that are woken, and the blanks that wait for either. */
    unseen: [
      ...regions.flatMap(([, { rows }]) => rows.filter(({ woken }) => woken)),
      ...[...fetched, ...hash('keyed').flatMap(([, text]) => (text[0] === '*' ? [] : text))].map((text) =>
        JSON.parse(text),
      ),
    ].map(({ woken: { kept, ...woken } = {}, ...row }) => ({
      ...row,
      ...woken,
      ...(kept && { ...kept, mail: [...kept.mail, ...(row.mail ?? [])] }),
    })),
    inboxes,
    mailboxes: opened('mailbox:', JSON.parse),
    avatars: new Map(asleep.flatMap(([player, text]) => (text[0] === '*' ? [] : [[player, JSON.parse(text)]]))),
    logs: new Map(logs),
    directory: hash('directory').map(([id]) => Number(id)),
  };
}

export function storedRows({ regions }) {
  return [...regions.values()].flatMap(({ rows }) => rows);
}

function rowsIn(records: [string, string][]) {
  const rows = new Map(records.flatMap(([key, text]) => (key.includes(':') ? [] : [[key, JSON.parse(text)]])));
  // The record of all of an entity's maps comes before those of their changes.
  for (const [key, text] of records.toSorted(([a], [b]) => b.endsWith(':maps') - a.endsWith(':maps'))) {
    const [id, part] = key.split(':');
    if (part === undefined) continue;
    const row = rows.get(id);
    if (!row) throw new Error(`the record ${key} has no row`);
    if (part === 'session') row.avatar = JSON.parse(text);
    else if (part === 'maps') Object.assign(row.maps, JSON.parse(text));
    else if (part === 'map') {
      const [field, entry, ...values] = JSON.parse(text);
      row.maps[field] = [
        ...row.maps[field].filter(([each]) => each !== entry),
        ...values.map((value) => [entry, value]),
      ];
    } else (row.mail ??= []).push(JSON.parse(text));
  }
  return [...rows.values()];
}
