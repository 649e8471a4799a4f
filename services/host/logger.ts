import { destination, levels, pino } from 'pino';
import pretty from 'pino-pretty';
import * as v from 'valibot';
import type { Logger } from '../../lib/runtime/logger.ts';
import { accept } from '../../lib/runtime/shape.ts';

export interface LoggerOptions {
  /** One of pino's levels, or "silent". The default is "info". */
  level?: string;
  /** The default is "pretty" when stdout is a terminal, and "json" otherwise. */
  format?: 'pretty' | 'json';
  name?: string;
}

const oneOf = (what: string, choices: string[]): v.GenericSchema<string> =>
  v.picklist(choices, ({ input }) => `There is no ${what} "${String(input)}". Use one of: ${choices.join(', ')}.`);

const SETTINGS = v.object({
  level: oneOf('log level', [...Object.keys(levels.values), 'silent']),
  format: oneOf('log format', ['pretty', 'json']),
});

/** Logs to stdout synchronously, so that the last line before an exit is never lost. */
export function createLogger(options: LoggerOptions = {}): Logger {
  const terminal = process.stdout.isTTY === true;
  const { level = 'info', format = terminal ? 'pretty' : 'json', name } = options;
  accept(SETTINGS, { level, format });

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
