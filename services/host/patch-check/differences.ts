import { Binding } from '../../../lib/client/binding.ts';
import { ShardlessError } from '../../../lib/client/errors.ts';
import type { StoredSchemas } from '../../../lib/cluster/schema-record.ts';
import { type WorldSchema, worldSchemaOf } from '../../../lib/protocol/protocol.ts';
import { messageOf } from '../../../lib/runtime/errors.ts';
import { isRecord, type SchemaSpec, SECTIONS } from '../../../lib/schema/spec.ts';

/** Each way in which a schema differs from the world's, in words. */
export function differencesOf(old: unknown, next: unknown, path = ''): string[] {
  if (JSON.stringify(old) === JSON.stringify(next)) return [];
  const isSection = SECTIONS.includes(path as never) || path === 'spaces';
  if (isSection || (isRecord(old) && isRecord(next) && (typeof old.type !== 'string' || old.type === next.type))) {
    const [was, is] = [old ?? {}, next ?? {}] as Record<string, unknown>[];
    const keys = new Set([...Object.keys(was), ...Object.keys(is)]);
    return [...keys].flatMap((key) => differencesOf(was[key], is[key], path ? `${path}.${key}` : key));
  }
  if (old === undefined) return [isRecord(next) ? `${path} is new` : `${path} is now ${show(next)}`];
  return [next === undefined ? `${path} is removed` : `${path} changes from ${show(old)} to ${show(next)}`];
}

function show(value: unknown): string {
  return isRecord(value) && typeof value.type === 'string' ? `t.${value.type}` : JSON.stringify(value);
}

export interface ClientVerdict {
  version: number;
  /** It was built with the schema that the world has now. */
  current: boolean;
  admitted: boolean;
  reason?: string;
}

/** What clients that were built with each of the world's schemas would meet. It asks the SDK's own code. */
export function judgeClients({ current, earlier, later = [] }: StoredSchemas, next: SchemaSpec): ClientVerdict[] {
  const told = JSON.parse(JSON.stringify(worldSchemaOf(next))) as WorldSchema;
  return [...earlier, current, ...later].map((spec) => {
    const verdict = { version: spec.version, current: spec === current };
    try {
      new Binding(spec).bind(told);
      return { ...verdict, admitted: true };
    } catch (error) {
      return { ...verdict, admitted: false, reason: error instanceof ShardlessError ? error.reason : messageOf(error) };
    }
  });
}
