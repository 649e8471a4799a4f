import type { Letter } from '../../../lib/cluster/entries.ts';
import { hashOf } from '../../../lib/cluster/schema-record.ts';
import { isKeyAddress, targetNamed } from '../../../lib/model/identity.ts';
import type { Catalogue, KindModel, Model, PayloadModel } from '../../../lib/model/model.ts';
import type { EntityState } from '../../../lib/model/state.ts';
import type { Outcome } from '../../../lib/protocol/commands.ts';
import { reviveRecord } from '../../../lib/schema/evolution.ts';
import type { Id } from '../../../lib/schema/fields.ts';
import type { Named } from '../../../lib/schema/layout.ts';
import type { SortedMap } from '../../../lib/schema/sorted-map.ts';
import { MAIN_SPACE } from '../../../lib/schema/spaces.ts';
import { mapValues, type Value } from '../../../lib/schema/spec.ts';
import type { Rulebook } from '../rules/rulebook.ts';
import type { AvatarRecord, Carry, Row, StoredMaps } from './stored-shapes.ts';

const CARRY_MS = 1000;

// A region's records are rows, by id, and what is stored apart from each.
export const rowKey = (id: number): string => `${id}`;
export const sessionKey = (id: number): string => `${id}:session`;
export const letterKey = (id: number, serial: number): string => `${id}:${serial}`;

/** A number is a letter's serial. */
export function parseKey(key: string): { id: number; part: 'row' | 'session' | 'map' | number } {
  const colon = key.indexOf(':');
  if (colon < 0) return { id: Number(key), part: 'row' };
  const part = key.slice(colon + 1);
  return {
    id: Number(key.slice(0, colon)),
    part: part === 'session' ? part : part.startsWith('map') ? 'map' : Number(part),
  };
}

type RowExtras = Pick<Row, 'space' | 'mail' | 'avatar' | 'carry' | 'apart' | 'woken'>;

/** Turns entities, letters and sessions into what is stored, and back, through any change of schema since. */
export class Rows {
  readonly model: Model;
  private readonly schema: string;

  constructor(private readonly rulebook: Rulebook) {
    this.model = rulebook.model;
    this.schema = hashOf(this.model.spec).slice(0, 8);
  }

  encode({ id, kind, x, y, z, values }: EntityState, extras?: RowExtras): string {
    const { units, spec } = this.model;
    const fields: Record<string, Value | undefined> = kind.all.named(values);
    let maps: StoredMaps | undefined;
    for (const field of kind.all.maps) {
      const name = kind.all.names[field];
      (maps ??= {})[name] = extras?.apart ? [] : [...(values[field] as SortedMap<Value>)];
      fields[name] = undefined;
    }
    const space = extras?.space;
    return JSON.stringify({
      // First, and its id first of all, where the store's scripts look for it.
      space: space && space.name !== MAIN_SPACE ? { id: space.id, ...space } : undefined,
      v: spec.version,
      id,
      kind: kind.name,
      x: units.x.fromFine(x),
      y: units.y.fromFine(y),
      z: units.elevated ? units.z.fromFine(z) : undefined,
      fields: fields as Named,
      maps,
      apart: extras?.apart || undefined,
      woken: extras?.woken,
      mail: extras?.mail,
      avatar: extras?.avatar,
      carry: extras?.carry,
    } satisfies Row);
  }

  /** Null if `migrate` deletes it. A keyed entity is then left with its defaults, if its kind is still there. */
  decode({ v, id, kind: kindName, x, y, z, fields: plain, maps, woken }: Row, space = MAIN_SPACE): EntityState | null {
    const { model, rulebook } = this;
    const fields = maps ? { ...plain, ...mapValues(maps, (entries) => new Map(entries)) } : plain;
    const target = woken ? targetNamed(woken.name) : null;
    if (target && woken?.waking) return rulebook.blank(id, target);
    if (isKeyAddress(target)) {
      const current = rulebook.migrate({ type: 'keyed', ...target, fields }, v);
      const blank = rulebook.blank(id, target);
      if (!current) return blank;
      if (!blank) throw new Error(`the schema has no keyed kind ${target.kind}, so migrate must return null for it`);
      if (current.kind !== target.kind || current.key !== target.key)
        throw new Error("migrate can't change a keyed entity's address");
      return { ...blank, values: reviveRecord(blank.kind.all, current.fields) };
    }
    const current = rulebook.migrate(
      { type: 'entity', id: (woken?.kept?.id ?? id) as Id, kind: kindName, x, y, z, fields },
      v,
    );
    // An avatar that has been lent can't leave the directory, so it has to go back as something.
    if (!current && woken) throw new Error("migrate can't delete an avatar while it is woken for a message");
    if (!current) return null;
    const kind = model.kinds.get(current.kind);
    if (kind.keyed) throw new Error(`a ${kind.name} is keyed, but this entity has a place`);
    return rulebook.place(
      id,
      kind,
      reviveRecord(kind.all, current.fields),
      current,
      woken ? woken.kept?.space?.name : space,
    );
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
    const { messages, replies, spec } = this.model;
    const { name, payload, answer } = letter;
    if (answer && Object.keys(payload).length === 0) return { ...letter, v: spec.version };
    const current = this.rulebook.migrate(
      { type: answer ? ('reply' as const) : ('message' as const), name, payload },
      letter.v,
    );
    if (!current) return null;
    return {
      ...letter,
      v: spec.version,
      name: current.name,
      payload: revivePayload(answer ? replies : messages, current.name, current.payload),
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
    const reviveOutcome = (outcome: Outcome): Outcome => {
      if (outcome.name === undefined) return outcome;
      const result = fitted(results, outcome.name, outcome.result);
      return result ? { ...outcome, result } : { number: outcome.number, status: 'unknown', asked: outcome.asked };
    };
    return (
      record && {
        ...record,
        outcomes: record.outcomes.map(reviveOutcome),
        asks: record.asks?.map(reviveOutcome),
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
