import { readFileSync } from 'node:fs';
import { InvalidArgumentError, Option, type Command } from 'commander';
import { SetupError, messageOf } from '../../lib/runtime/errors.ts';
import { MAKE_A_SECRET } from '../../lib/runtime/secrets.ts';

const PREFIX = 'SHARDLESS_';
/** Secrets have no flag, because any user of a machine can read a process's arguments. */
const SECRETS = ['TOKEN', 'OTHER_TOKEN', 'INSPECTOR', 'CLUSTER', 'OTHER_CLUSTER'] as const;
const TRUE = ['1', 'true', 'yes', 'on'];
const FALSE = ['0', 'false', 'no', 'off'];

export type Parse<T> = (text: string) => T;

export function number(min: number, max: number, whole: 'whole' | 'any' = 'whole'): Parse<number> {
  return (text) => {
    const value = text.trim() === '' ? NaN : Number(text);
    if (value >= min && value <= max && (whole === 'any' || Number.isInteger(value))) return value;
    throw new InvalidArgumentError(`It must be a ${whole === 'whole' ? 'whole ' : ''}number from ${min} to ${max}.`);
  };
}

export function oneOf<const Choice extends string>(...choices: Choice[]): Parse<Choice> {
  return (text) => {
    const choice = choices.find((each) => each === text.trim().toLowerCase());
    if (choice === undefined) throw new InvalidArgumentError(`It must be one of: ${choices.join(', ')}.`);
    return choice;
  };
}

/** Separated by commas or spaces. */
export const list: Parse<string[]> = (text) => {
  const items = text.split(/[\s,]+/).filter(Boolean);
  if (items.length === 0) throw new InvalidArgumentError('It must name at least one.');
  return items;
};

const UNIT_MS: Record<string, number> = { m: 60_000, h: 3_600_000, d: 86_400_000 };

/** A date, or so long ago. It gives milliseconds of Unix time. */
export const moment: Parse<number> = (text) => {
  const [, count, unit] = /^(\d+)([mhd])$/.exec(text.trim()) ?? [];
  const time = unit
    ? Date.now() - Number(count) * UNIT_MS[unit]
    : /^\d{4}-\d\d-\d\d/.test(text.trim())
      ? Date.parse(text.trim())
      : NaN;
  if (Number.isNaN(time))
    throw new InvalidArgumentError('It must be a date such as 2026-03-01T12:00Z, or an age such as 30m, 12h or 7d.');
  return time;
};

export const port = number(0, 65_535);

export function flag(flags: string, description: string, parse: Parse<unknown> = (text) => text.trim()): Option {
  const option = new Option(flags, description);
  return option.isBoolean() ? option : option.argParser(parse);
}

function variableOf(option: Option): string {
  return PREFIX + option.name().toUpperCase().replaceAll('-', '_');
}

/** A variable as people set them: spaces and a CR around it don't count, and an empty one is not set. */
function variable(name: string): string | undefined {
  return process.env[name]?.trim() || undefined;
}

/** From its variable, or from the file that the same variable with `_FILE` names. */
export function secret(which: (typeof SECRETS)[number]): string | undefined {
  const name = `${PREFIX}${which}_SECRET`;
  const file = variable(`${name}_FILE`);
  const given = variable(name);
  // Node has put this character in place of each byte that it could not decode.
  if (given?.includes('\ufffd')) throw new SetupError(`${name} is not UTF-8 text. ${MAKE_A_SECRET}`);
  if (file === undefined) return given;
  if (given !== undefined) throw new SetupError(`Both ${name} and ${name}_FILE are set. Leave one out.`);
  let text: string;
  try {
    text = new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file)).trim();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ERR_ENCODING_INVALID_ENCODED_DATA') {
      throw new SetupError(
        `${name}_FILE names ${file}, which is not UTF-8 text. Save it as UTF-8, or replace it. ${MAKE_A_SECRET}`,
      );
    }
    // What the variable holds is not shown, because it may be the secret itself.
    throw new SetupError(`Can't read the file that ${name}_FILE names (${code}).`);
  }
  if (text === '') throw new SetupError(`${name}_FILE names ${file}, which is empty.`);
  return text;
}

/** Gives each flag that is not on the command line the value of its environment variable. */
export function applyEnvironment(command: Command): void {
  for (const option of command.options) {
    const name = variableOf(option);
    const text = variable(name);
    if (text === undefined || command.getOptionValueSource(option.attributeName()) === 'cli') continue;
    try {
      const value = option.isBoolean()
        ? TRUE.includes(oneOf(...TRUE, ...FALSE)(text))
        : option.parseArg!(text, undefined);
      command.setOptionValueWithSource(option.attributeName(), value, 'env');
    } catch (error) {
      throw new SetupError(`${name} is "${text}". ${messageOf(error)}`);
    }
  }
}

/** The variables that look meant for Shardless, but that no command reads. */
export function unknownVariables(program: Command): string[] {
  const secrets = SECRETS.flatMap((which) => [`${PREFIX}${which}_SECRET`, `${PREFIX}${which}_SECRET_FILE`]);
  const known = new Set([...secrets, ...program.commands.flatMap((command) => command.options.map(variableOf))]);
  return Object.keys(process.env).filter((name) => name.startsWith(PREFIX) && !known.has(name));
}

export function required<T>(value: T | undefined, flagName: string, example: string): T {
  if (value !== undefined) return value;
  const name = PREFIX + flagName.toUpperCase();
  throw new SetupError(`--${flagName} is missing. Pass --${flagName} ${example}, or set ${name}.`);
}
