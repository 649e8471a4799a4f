import { SetupError } from '../runtime/errors.ts';
import type { GameRules, OldRow } from './rules.ts';
import { isSchema, type Schema } from './schema.ts';
import { isRecord, type SchemaSpec } from './spec.ts';
import { describe } from './values.ts';

/** A rule as the zone calls it. The schema's types have done their work by then. */
export type AnyRule = (...parameters: unknown[]) => unknown;

export interface AnyKindRules {
  tick?: AnyRule;
  messages?: Record<string, AnyRule | undefined>;
  returned?: Record<string, AnyRule | undefined>;
  commands?: Record<string, AnyRule | undefined>;
  connected?: AnyRule;
  disconnected?: AnyRule;
  closing?: AnyRule;
  visibleTo?: AnyRule;
  canWatch?: AnyRule;
  priority?: number;
}

export interface AnyRules {
  populate?: AnyRule;
  join?: AnyRule;
  entities?: Record<string, AnyKindRules | undefined>;
  keyed?: Record<string, AnyKindRules | undefined>;
  migrate?: (row: OldRow, from: number) => OldRow | null | undefined | void;
  upgrade?: AnyRule;
}

export interface Game<S extends Schema = Schema> {
  readonly schema: S;
  /** @internal */
  readonly rules: AnyRules;
}

/** Gives a schema its rules. A game module's default export is the result. */
export function defineGame<S extends Schema>(schema: S, rules: NoInfer<GameRules<S>> = {}): Game<S> {
  demand(isSchema(schema), `the first argument must come from defineSchema, but got ${describe(schema)}`);
  const untyped = rules as AnyRules;
  const sections = ['entities', 'keyed'] as const;
  checkRules(untyped, ['populate', 'join', ...sections, 'migrate', 'upgrade'], 'the game', sections);
  for (const section of sections) {
    const kinds = Object.keys(schema.spec[section] ?? {});
    checkRules(untyped[section], kinds, section, kinds);
    for (const [kind, own] of Object.entries(untyped[section] ?? {})) checkKind(schema.spec, section, kind, own);
  }
  return Object.freeze({ schema, rules: untyped });
}

export function checkGame(value: unknown, what: string): asserts value is Game {
  if (isRecord(value) && isSchema(value.schema) && isRecord(value.rules)) return;
  const found = isSchema(value) ? 'a schema' : describe(value);
  throw new SetupError(`${what} must be a game made by defineGame(schema, rules), but it is ${found}.`);
}

function demand(condition: boolean, problem: string): void {
  if (!condition) throw new SetupError(`Bad game: ${problem}.`);
}

function checkKind(spec: SchemaSpec, section: string, kind: string, rules: AnyKindRules | undefined): void {
  const path = `${section}.${kind}`;
  const allowed = ['messages', 'returned', 'canWatch'];
  if (section === 'entities') allowed.unshift('tick', 'closing', 'visibleTo', 'priority');
  if (kind === spec.avatar) allowed.push('commands', 'connected', 'disconnected');
  checkRules(rules, allowed, path, ['messages', 'returned', 'commands', 'priority']);
  checkRules(rules?.messages, Object.keys(spec.messages), `${path}.messages`);
  checkRules(rules?.returned, Object.keys(spec.messages), `${path}.returned`);
  checkRules(rules?.commands, Object.keys(spec.commands), `${path}.commands`);
  const priority = rules?.priority ?? 1;
  demand(Number.isFinite(priority) && priority > 0, `${path}.priority must be a number above 0`);
}

function checkRules(rules: unknown, allowed: string[], path: string, notFunctions: readonly string[] = []): void {
  if (rules === undefined) return;
  demand(isRecord(rules), `${path} must be an object, but got ${describe(rules)}`);
  for (const [name, rule] of Object.entries(rules as object)) {
    demand(allowed.includes(name), `${path} can't have "${name}". It takes: ${allowed.join(', ') || 'nothing'}`);
    if (rule === undefined || notFunctions.includes(name)) continue;
    demand(typeof rule === 'function', `"${name}" in ${path} must be a function, but got ${describe(rule)}`);
    demand(rule[Symbol.toStringTag] === undefined, `"${name}" in ${path} must be synchronous: no async, no generator`);
  }
}
