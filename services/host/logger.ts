import { destination, levels, pino } from 'pino';
import pretty from 'pino-pretty';
import { SetupError } from '../../lib/runtime/errors.ts';
import type { Logger } from '../../lib/runtime/logger.ts';

export interface LoggerOptions {
  /** One of pino's levels, or "silent". The default is "info". */
  level?: string;
  /** The default is "pretty" when stdout is a terminal, and "json" otherwise. */
  format?: 'pretty' | 'json';
  name?: string;
}

/** Logs to stdout synchronously, so that the last line before an exit is never lost. */
export function createLogger(options: LoggerOptions = {}): Logger {
  const terminal = process.stdout.isTTY === true;
  const { level = 'info', format = terminal ? 'pretty' : 'json', name } = options;
  requireOneOf('log level', level, [...Object.keys(levels.values), 'silent']);
  requireOneOf('log format', format, ['pretty', 'json']);

  const stream =
    format === 'json'
      ? destination({ sync: true })
      : pretty({
          sync: true,
          singleLine: true,
          ignore: 'pid,hostname',
          colorize: terminal && process.stdout.hasColors(),
        });
  return pino({ level, name, formatters: { level: (label) => ({ level: label }) } }, stream);
}

function requireOneOf(what: string, value: string, choices: string[]): void {
  if (!choices.includes(value))
    throw new SetupError(`There is no ${what} "${value}". Use one of: ${choices.join(', ')}.`);
}
