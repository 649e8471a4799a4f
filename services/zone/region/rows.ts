import type { Letter } from '../../../lib/cluster/entries.ts';
import { hashOf } from '../../../lib/cluster/schema-record.ts';
import type { Catalogue, KindModel, Model, PayloadModel } from '../../../lib/model/model.ts';
import type { EntityState } from '../../../lib/model/state.ts';
import { reviveRecord } from '../../../lib/schema/evolution.ts';
import type { Id } from '../../../lib/schema/fields.ts';
import type { Named } from '../../../lib/schema/layout.ts';
import type { Rulebook } from '../rules/rulebook.ts';
import type { AvatarRecord, Carry, Row } from './stored-shapes.ts';

const CARRY_MS = 1000;

// A region's records are rows, by id, and what is stored apart from each.
export const rowKey = (id: number): string => `${id}`;
export const sessionKey = (id: number): string => `${id}:session`;
export const letterKey = (id: number, serial: number): string => `${id}:${serial}`;

export function parseKey(key: string): { id: number; part: 'row' | 'session' | number } {
  const colon = key.indexOf(':');
  if (colon < 0) return { id: Number(key), part: 'row' };
  const part = key.slice(colon + 1);
  return { id: Number(key.slice(0, colon)), part: part === 'session' ? part : Number(part) };
}

/** Turns entities, letters and sessions into what is stored, and back, through any change of schema since. */
export class Rows {
  private readonly model: Model;
  private readonly schema: string;

  constructor(private readonly rulebook: Rulebook) {
    this.model = rulebook.model;
    this.schema = hashOf(this.model.spec).slice(0, 8);
  }

  encode({ id, kind, x, y, z, values }: EntityState, extras?: Pick<Row, 'mail' | 'avatar' | 'carry'>): string {
    const { space, spec } = this.model;
    return JSON.stringify({
      v: spec.version,
      id,
      kind: kind.name,
      x: space.x.fromFine(x),
      y: space.y.fromFine(y),
      z: space.elevated ? space.z.fromFine(z) : undefined,
      fields: kind.all.named(values),
      mail: extras?.mail,
      avatar: extras?.avatar,
      carry: extras?.carry,
    } satisfies Row);
  }

  /** Null if `migrate` deletes it. */
  decode({ v, id, kind: kindName, x, y, z, fields }: Row): EntityState | null {
    const current = this.rulebook.migrate({ type: 'entity', id: id as Id, kind: kindName, x, y, z, fields }, v);
    if (!current) return null;
    const kind = this.model.kinds.get(current.kind);
    return this.rulebook.place(id, kind, reviveRecord(kind.all, current.fields), current);
  }

  carry(tick: number, things: Omit<Carry, 'tick' | 'schema'>): Carry {
    return { tick, schema: this.schema, ...things };
  }

  /** The carry, if it is still of use in this tick. */
  usable(carry: Carry | undefined, tick: number): Carry | undefined {
    return carry?.schema === this.schema && tick - carry.tick <= this.model.ticksIn(CARRY_MS) ? carry : undefined;
  }

  /** Null if `migrate` deletes it. */
  reviveLetter(letter: Letter): Letter | null {
    const { messages, spec } = this.model;
    const current = this.rulebook.migrate({ type: 'message', name: letter.name, payload: letter.payload }, letter.v);
    if (!current) return null;
    return {
      ...letter,
      v: spec.version,
      name: current.name,
      payload: revivePayload(messages, current.name, current.payload),
    };
  }

  /** Results and events that a later schema can't express are for a client that can no longer connect. */
  reviveAvatar(kind: KindModel, record: AvatarRecord | undefined): AvatarRecord | undefined {
    const { avatar, results, events } = this.model;
    if ((kind === avatar) !== (record !== undefined)) {
      throw new Error(
        `a ${kind.name} is ${record ? 'no avatar, but this entity is one' : 'an avatar, but this entity is none'}`,
      );
    }
    return (
      record && {
        ...record,
        outcomes: record.outcomes.map((outcome) => {
          if (outcome.name === undefined) return outcome;
          const result = fitted(results, outcome.name, outcome.result);
          return result ? { ...outcome, result } : { number: outcome.number, status: 'unknown' };
        }),
        events: record.events.flatMap((event) => {
          const payload = fitted(events, event.name, event.payload);
          return payload ? [{ ...event, payload }] : [];
        }),
      }
    );
  }
}

function revivePayload(section: Catalogue<PayloadModel>, name: string, payload: unknown): Named {
  const { fields } = section.get(name);
  return fields.named(reviveRecord(fields, payload));
}

function fitted(section: Catalogue<PayloadModel>, name: string, payload: unknown): Named | undefined {
  try {
    return revivePayload(section, name, payload);
  } catch {
    return undefined;
  }
}
