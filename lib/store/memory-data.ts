import type { Admission, LogName, Member, SchemaRecord } from './store.ts';

/** A list whose entries keep their positions when older ones are dropped. */
export interface Queue {
  start: number;
  entries: string[];
}

export interface RegionData {
  zoneId: string | null;
  epoch: number;
  /** The last commit's number, or null while nobody has loaded this epoch. */
  sequence: number | null;
  schemaVersion: number | null;
  rows: Map<number, string>;
  /** See `InboxRead`. */
  mark: number;
}

/** Everything that the in-memory store knows, as plain data that a simulation can copy and put back. */
export interface MemoryData {
  schema: SchemaRecord | null;

  birthMs: number | null;
  worldMs: number;
  heardMs: number;
  nextId: number;
  plan: string | null;
  members: Map<string, Member & { joinedMs: number; expiresMs: number }>;
  regions: Map<number, RegionData>;
  inboxes: Map<number, Queue>;
  /** The region that has an entity, or will have it from its inbox. For an avatar that is put away, its player. */
  directory: Map<number, number | { player: string }>;
  players: Map<string, Admission>;
  avatars: Map<string, { region: number; row: string }>;
  mailboxes: Map<string, string[]>;
  logs: Map<LogName, Queue>;
  groups: Map<LogName, Map<string, { cursor: number; consumer: string; expiresMs: number; mark: number }>>;
  droppedOutputs: number;
  /** When each idempotency key expires, oldest first. */
  keys: Map<string, number>;
}

export function emptyData(): MemoryData {
  return {
    schema: null,

    birthMs: null,
    worldMs: 0,
    heardMs: 0,
    nextId: 1,
    plan: null,
    members: new Map(),
    regions: new Map(),
    inboxes: new Map(),
    directory: new Map(),
    players: new Map(),
    avatars: new Map(),
    mailboxes: new Map(),
    logs: new Map(),
    groups: new Map(),
    droppedOutputs: 0,
    keys: new Map(),
  };
}

export function queueIn<Key>(queues: Map<Key, Queue>, key: Key): Queue {
  let queue = queues.get(key);
  if (!queue) queues.set(key, (queue = { start: 0, entries: [] }));
  return queue;
}

export function endOf(queue: Queue): number {
  return queue.start + queue.entries.length;
}

export function dropBefore(queue: Queue, position: number): void {
  if (position > queue.start) queue.start += queue.entries.splice(0, position - queue.start).length;
}
