import type { Letter } from '../../../lib/cluster/entries.ts';
import { reviveRecord } from '../../../lib/schema/evolution.ts';
import type { Id } from '../../../lib/schema/fields.ts';
import type { Named } from '../../../lib/schema/layout.ts';
import type { OldRow } from '../../../lib/schema/rules.ts';
import type { Catalogue, PayloadModel } from '../../../lib/model/model.ts';
import { Track } from '../../../lib/replication/track.ts';
import { Version } from '../../../lib/replication/version.ts';
import type { Environment } from '../environment.ts';
import type { OwedEvent } from '../interest/scene-event.ts';
import { Avatar, type AvatarRecord } from '../rules/avatar.ts';
import type { Entity } from '../rules/entity.ts';
import type { InputProgress } from '../rules/input-queue.ts';

/** An entity as it is stored. Everything goes by name and in world units, so that a schema can change. */
export interface Row {
  /** The schema's version when it was written. */
  v: number;
  id: number;
  kind: string;
  x: number;
  y: number;
  z?: number;
  fields: Named;
  mail?: Letter[];
  avatar?: AvatarRecord;
  carry?: Carry;
}

/** What makes a change of owner invisible. It is of use only right after `tick`, and under the same schema. */
export interface Carry {
  /** The last tick that the old owner ran. */
  tick: number;
  schema: string;
  /** The arguments of `Track`. Absent after a teleport. */
  track?: ConstructorParameters<typeof Track>;
  members?: readonly number[];
  input?: InputProgress;
  ticksUnseen?: number;
  events?: OwedEvent[];
}

const CARRY_MS = 1000;

export function encodeRow({ model }: Environment, entity: Entity, carry?: Carry): string {
  const { space } = model;
  return JSON.stringify({
    v: model.spec.version,
    id: entity.id,
    kind: entity.kind.name,
    x: space.x.fromFine(entity.x),
    y: space.y.fromFine(entity.y),
    z: space.elevated ? space.z.fromFine(entity.z) : undefined,
    fields: entity.kind.all.named(entity.values),
    mail: entity.mail ?? undefined,
    avatar: entity.avatar?.record,
    carry,
  } satisfies Row);
}

export function carryOf(
  environment: Environment,
  { avatar, owedEvents }: Entity,
  track: Track | null,
  tick: number,
): Carry {
  return {
    tick,
    schema: environment.schemaHash.slice(0, 8),
    track: track ? [track.since, track.x, track.y, track.z, track.vx, track.vy, track.vz] : undefined,
    members: avatar?.viewer ? avatar.viewer.link.idsSeenBy(avatar.viewer) : avatar?.remembered,
    input: avatar?.inputs.progress(),
    ticksUnseen: avatar?.ticksUnseen,
    events: owedEvents ?? undefined,
  };
}

/** Null if `migrate` deletes it. It comes without its mail, which the region files again. */
export function decodeRow(environment: Environment, row: Row, tick: number): Entity | null {
  const { model, entities } = environment;
  const { kind: kindName, x, y, z, fields } = row;
  const current = migrated(environment, { type: 'entity', id: row.id as Id, kind: kindName, x, y, z, fields }, row.v);
  if (!current) return null;
  const kind = model.kinds.get(current.kind);
  if ((kind === model.avatar) !== (row.avatar !== undefined)) {
    throw new Error(
      `a ${kind.name} is ${row.avatar ? 'no avatar, but this entity is one' : 'an avatar, but this entity is none'}`,
    );
  }
  const entity = entities.make(row.id, kind, reviveRecord(kind.all, current.fields), current);
  entity.track = Track.still(tick, entity);
  if (row.avatar) entity.avatar = new Avatar(model, reviveAvatar(environment, row.avatar));
  if (entity.avatar) entity.avatar.since = tick;

  const { carry } = row;
  if (!carry || !environment.schemaHash.startsWith(carry.schema) || tick - carry.tick > model.ticksIn(CARRY_MS)) {
    return entity;
  }
  if (carry.track) entity.track = new Track(...carry.track);
  else entity.unseen = new Version(row.id, kind, tick, entity.track, entity.values.slice(0, kind.shown.names.length));
  entity.owedEvents = carry.events ?? null;
  if (entity.avatar) {
    entity.avatar.remembered = carry.members ?? [];
    entity.avatar.ticksUnseen = carry.ticksUnseen ?? 0;
    if (carry.input) entity.avatar.inputs.resume(carry.input);
  }
  return entity;
}

/** Null if `migrate` deletes it. */
export function reviveLetter(environment: Environment, letter: Letter): Letter | null {
  const { model } = environment;
  const current = migrated(environment, { type: 'message', name: letter.name, payload: letter.payload }, letter.v);
  if (!current) return null;
  const payload = revivePayload(model.messages, current.name, current.payload);
  return { ...letter, v: model.spec.version, name: current.name, payload };
}

function migrated<Old extends OldRow>({ model, rules, watchdog }: Environment, row: Old, version: number): Old | null {
  if (version === model.spec.version || !rules.migrate) return row;
  const result = watchdog.compute('migrate', 0, () => {
    const copy = structuredClone(row);
    const returned = rules.migrate!(copy, version);
    return returned === undefined ? copy : returned;
  });
  if (result && result.type !== row.type) throw new Error(`migrate must return a row of type '${row.type}', or null`);
  return result as Old | null;
}

function revivePayload(section: Catalogue<PayloadModel>, name: string, payload: unknown): Named {
  const { fields } = section.get(name);
  return fields.named(reviveRecord(fields, payload));
}

/** Results and events that a later schema can't express are for a client that can no longer connect. */
function reviveAvatar({ model }: Environment, record: AvatarRecord): AvatarRecord {
  const fitted = (section: Catalogue<PayloadModel>, name: string, payload: unknown): Named | undefined => {
    try {
      return revivePayload(section, name, payload);
    } catch {
      return undefined;
    }
  };
  return {
    ...record,
    outcomes: record.outcomes.map((outcome) => {
      if (outcome.name === undefined) return outcome;
      const result = fitted(model.results, outcome.name, outcome.result);
      return result ? { ...outcome, result } : { number: outcome.number, status: 'unknown' };
    }),
    events: record.events.flatMap((event) => {
      const payload = fitted(model.events, event.name, event.payload);
      return payload ? [{ ...event, payload }] : [];
    }),
  };
}
