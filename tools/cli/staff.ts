import { messageOf, SetupError } from '../../lib/runtime/errors.ts';
import { silentLogger } from '../../lib/runtime/logger.ts';
import type { Offline } from '../../lib/schema/rules.ts';
import type { Schema } from '../../lib/schema/schema.ts';
import type { SchemaSpec } from '../../lib/schema/spec.ts';
import type { BackEnd } from '../../services/host/back-end/back-end.ts';
import type { DeadLetter } from '../../services/host/back-end/dead-letters.ts';
import { staffBackEnd } from '../../services/host/back-end/stored-schemas.ts';
import { parseJsonArgument, parseTarget } from '../../services/host/back-end/typed-text.ts';
import { withWorld, type WorldFlags } from './stored-world.ts';
import { jsonOf, printable, table } from './terminal.ts';

const MOST_DEAD_LETTERS = 50;

export function getCommand(given: string, flags: WorldFlags): Promise<void> {
  return withBackEnd(flags, async (backEnd, spec) => {
    const entity = (await backEnd.read(parseTarget(given, spec))) ?? notFound(given);
    const rows = Object.entries(entity).flatMap(([name, value]: [string, unknown]) =>
      value instanceof Map && value.size > 0
        ? Array.from(value, ([key, each]) => [`${name}[${jsonOf(key)}]`, jsonOf(each)])
        : [[name, jsonOf(value)]],
    );
    console.log(
      flags.json ? jsonOf(entity, 2) : table([['Field', 'Value'], ...rows.filter(([name]) => name !== 'address')]),
    );
  });
}

export function sendCommand(
  given: string,
  name: string,
  text: string | undefined,
  flags: WorldFlags & { key?: string; offline?: Offline; ask?: boolean; force?: boolean },
): Promise<void> {
  return withBackEnd(flags, async (backEnd, spec) => {
    const { key, offline, json } = flags;
    const [target, payload] = [
      parseTarget(given, spec),
      parseJsonArgument(text ?? '{}', 'The payload', `'{"amount":5}'`),
    ];
    if (!flags.force && !(await backEnd.read(target)))
      notFound(given, ' Check it, or pass --force to send all the same.');
    if (flags.ask) {
      const reply: unknown = await backEnd.ask(target, name as never, payload as never, { key, offline });
      return console.log(json ? jsonOf({ reply: reply ?? null }, 2) : reply ? `Done: ${jsonOf(reply)}` : 'Done.');
    }
    const sent = await backEnd.send(target, name as never, payload as never, { key, offline });
    console.log(json ? jsonOf({ sent }, 2) : sent ? 'Sent.' : 'Not sent again: that key has been used.');
  });
}

export function historyCommand(
  given: string,
  flags: WorldFlags & { field?: string; since?: number; find?: string },
): Promise<void> {
  return withBackEnd(flags, async (backEnd, spec) => {
    const { field, since, find = '' } = flags;
    const target = parseTarget(given, spec);
    const all = await backEnd.history(target, { field, since });
    if (all.length === 0 && !(await backEnd.read(target)) && (await backEnd.history(target)).length === 0)
      notFound(given);
    const changes = all.filter(({ key, before, after }) =>
      JSON.stringify([key, before, after]).toLowerCase().includes(find.toLowerCase()),
    );
    const rows = changes.map(({ time, field: name, key, before, after, rule, from, payload }) => [
      new Date(time).toISOString(),
      key === undefined ? name : `${name}[${jsonOf(key)}]`,
      jsonOf(before),
      jsonOf(after),
      rule,
      from,
      payload,
    ]);
    if (flags.json) console.log(jsonOf(changes, 2));
    else
      console.log(
        rows.length > 0
          ? table([['Time', 'Field', 'Before', 'After', 'Rule', 'From', 'Payload'], ...rows])
          : 'No such change is recorded.',
      );
  });
}

export function deadLettersCommand(
  flags: WorldFlags & { last?: number; retry?: number; to?: string; drop?: number },
): Promise<void> {
  const { last, retry, to, drop, json } = flags;
  if (retry !== undefined && drop !== undefined) throw new SetupError('Pass --retry or --drop, not both.');
  if (to !== undefined && retry === undefined) throw new SetupError('--to needs --retry.');
  return withBackEnd(flags, async (backEnd, spec) => {
    const number = retry ?? drop;
    if (number === undefined) {
      const all = await backEnd.deadLetters();
      const letters = all.slice(Math.max(0, all.length - (last ?? (json ? Infinity : MOST_DEAD_LETTERS))));
      const rest =
        letters.length < all.length ? `\n${all.length - letters.length} older ones are not shown. Pass --last.` : '';
      return console.log(
        json ? jsonOf(letters, 2) : all.length > 0 ? deadLetterTable(letters) + rest : 'There are no dead letters.',
      );
    }
    const target = to === undefined ? to : parseTarget(to, spec);
    if (target && !(await backEnd.read(target))) notFound(to!);
    if (!(await (retry ? backEnd.retryDeadLetter(number, target) : backEnd.dropDeadLetter(number))))
      notFound(`Dead letter ${number}`);
    console.log(json ? jsonOf({ [retry ? 'retried' : 'dropped']: number }, 2) : retry ? 'Sent again.' : 'Dropped.');
  });
}

export function deadLetterTable(letters: readonly DeadLetter[]): string {
  const rows = letters.map(({ number, time, name, from, to, reason, payload }) => [
    number,
    time === null ? '-' : new Date(time).toISOString(),
    name,
    from,
    to,
    reason,
    payload,
  ]);
  return table([['#', 'Time', 'Message', 'From', 'To', 'Reason', 'Payload'], ...rows]);
}

/** It has the world's own schema, so no game file is needed. */
function withBackEnd(
  flags: WorldFlags,
  use: (backEnd: BackEnd<Schema>, spec: SchemaSpec) => Promise<void>,
): Promise<void> {
  return withWorld(flags, async ({ store, schemas }) => {
    // Any of these may quote a player.
    await use(staffBackEnd(store, schemas, silentLogger), schemas.current).catch((error: unknown) => {
      throw new SetupError(printable(messageOf(error)));
    });
  });
}

function notFound(what: string, remedy = ''): never {
  throw new SetupError(`${what}: not found.${remedy}`);
}
