import { isDeepStrictEqual } from 'node:util';
import type { Letter } from '../../../lib/cluster/entries.ts';
import { hashOf } from '../../../lib/cluster/schema-record.ts';
import { isKeyAddress, targetNamed } from '../../../lib/model/identity.ts';
import type { Catalogue, KindModel, Model, PayloadModel } from '../../../lib/model/model.ts';
import type { EntityState } from '../../../lib/model/state.ts';
import type { Outcome } from '../../../lib/protocol/commands.ts';
import { reviveRecord } from '../../../lib/schema/evolution.ts';
import type { Id } from '../../../lib/schema/fields.ts';
import type { Named } from '../../../lib/schema/layout.ts';
import { MAIN_SPACE } from '../../../lib/schema/spaces.ts';
import { mapValues, type Value } from '../../../lib/schema/spec.ts';
import type { Rulebook } from '../rules/rulebook.ts';
import type { AvatarRecord, Carry, Destination, Row, StoredMaps } from './stored-shapes.ts';
import { NeedsLaterSchema, reviveExactly, storedMaps, Surplus } from './surplus.ts';

const CARRY_MS = 1000;
/** Rows of an earlier schema or format can be read as they are, so a zone is in no hurry to write them anew. */
const REWRITES_PER_TICK = 500;
const NO_NAMES: readonly string[] = [];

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

/** It comes first in a row, and its id first of all, where the store's scripts look for it. */
export function storedSpace(space: Destination | undefined): Destination | undefined {
  return space && space.name !== MAIN_SPACE ? { id: space.id, ...space } : undefined;
}

/** A row's fields, with a `Map` for each map. */
function fieldsOf({ fields, maps }: Row): Record<string, unknown> {
  return maps ? { ...fields, ...mapValues(maps, (entries) => new Map(entries)) } : fields;
}

/** Turns entities, letters and sessions into what is stored, and back, through any change of schema since. */
export class Rows {
  readonly model: Model;
  /** The world has gone back from a later schema, so what is stored may hold more than this one knows. */
  isBehind = false;
  private readonly schema: string;
  private rewrites = { tick: -1, left: 0 };

  constructor(private readonly rulebook: Rulebook) {
    this.model = rulebook.model;
    this.schema = hashOf(this.model.spec).slice(0, 8);
  }

  encode({ id, kind, x, y, z, values }: EntityState, extras?: RowExtras): string {
    const { units, spec } = this.model;
    const fields: Record<string, Value | undefined> = kind.all.named(values);
    const surplus = Surplus.of(kind.all, values);
    const mapNames =
      surplus || kind.all.maps.length > 0
        ? [
            ...kind.all.maps.map((field) => kind.all.names[field]),
            ...(surplus?.unknownMaps ?? []).map(([name]) => name),
          ]
        : NO_NAMES;
    let maps: StoredMaps | undefined;
    if (mapNames.length > 0)
      maps = extras?.apart ? Object.fromEntries(mapNames.map((name) => [name, []])) : storedMaps(kind.all, values);
    for (const name of mapNames) fields[name] = undefined;
    surplus?.restore(fields);
    return JSON.stringify({
      space: storedSpace(extras?.space),
      v: surplus?.version || spec.version,
      id,
      kind: kind.name,
      x: units.x.fromFine(x),
      y: units.y.fromFine(y),
      z: units.elevated ? units.z.fromFine(z) : surplus?.z,
      fields: fields as Named,
      maps,
      apart: extras?.apart || undefined,
      woken: extras?.woken,
      mail: extras?.mail,
      avatar: extras?.avatar,
      carry: extras?.carry,
    } satisfies Row);
  }

  /** Null if `migrate` deletes it. A keyed entity is then left with its defaults, if its kind is still there. It throws `NeedsLaterSchema` for what only that can hold. */
  decode(row: Row, space = MAIN_SPACE): EntityState | null {
    const { model, rulebook } = this;
    const { v, id, kind: kindName, x, y, z, woken } = row;
    const fields = fieldsOf(row);
    const target = woken ? targetNamed(woken.name) : null;
    if (target && woken?.waking) return rulebook.blank(id, target);
    if (this.isBehind && !rulebook.migrates(v))
      return this.decodeLater(row, fields, woken ? woken.kept?.space?.name : space);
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

  private decodeLater(row: Row, fields: Record<string, unknown>, spaceName = MAIN_SPACE): EntityState {
    const { model, rulebook } = this;
    const { v, id, x, y, z, woken } = row;
    const kind = model.kinds.find(row.kind);
    if (!kind) throw new NeedsLaterSchema(`the schema has no kind ${row.kind}`);
    this.checkSpaces(spaceName, row.space?.from?.name, (row.avatar ?? woken?.kept?.avatar)?.home?.name);
    const { width, height, elevation, units } = rulebook.spaces.get(spaceName);
    const isOutside =
      x > width || y > height || (elevation && z !== undefined && (z < elevation[0] || z > elevation[1]));
    if (isOutside && !kind.keyed) throw new NeedsLaterSchema(`it is outside ${spaceName}`);
    const values = Surplus.revive(kind.all, fields, v > model.spec.version ? v : 0, units.elevated ? undefined : z);
    return kind.keyed ? { id, kind, x: 0, y: 0, z: 0, values } : rulebook.place(id, kind, values, row, spaceName);
  }

  private checkSpaces(...names: (string | undefined)[]): void {
    const unknown = names.find((name = MAIN_SPACE) => name !== MAIN_SPACE && !this.model.spec.spaces?.[name]);
    if (unknown) throw new NeedsLaterSchema(`the schema has no space ${unknown}`);
  }

  /** How many rows of an earlier schema or format a region may write in this tick. */
  allowRewrites(wanted: number, tick: number): number {
    if (this.rewrites.tick !== tick) this.rewrites = { tick, left: REWRITES_PER_TICK };
    const count = Math.min(wanted, this.rewrites.left);
    this.rewrites.left -= count;
    return count;
  }

  carry(tick: number, things: Omit<Carry, 'tick' | 'schema'>): Carry {
    return { tick, schema: this.schema, ...things };
  }

  /** The carry, if it is still of use in this tick. */
  usable(carry: Carry | undefined, tick: number): Carry | undefined {
    return carry?.schema === this.schema && tick - carry.tick <= this.model.ticksIn(CARRY_MS) ? carry : undefined;
  }

  /** Null if `migrate` deletes it. */
  reviveLetter(stored: Letter): Letter | null {
    const { messages, replies, spec } = this.model;
    const letter = stored.later || stored.unknown ? asSent(stored) : stored;
    const { name, payload, answer } = letter;
    if (answer && Object.keys(payload).length === 0) return { ...letter, v: spec.version };
    if (this.isBehind && !this.rulebook.migrates(letter.v)) return this.reviveLater(letter, stored);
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

  private reviveLater(letter: Letter, stored: Letter): Letter | null {
    const { messages, replies, spec } = this.model;
    const { v, name, payload, answer } = letter;
    try {
      const { fields } = (answer ? replies : messages).get(name);
      const known = fields.named(reviveExactly(fields, payload));
      const hasMore = v > spec.version || !isDeepStrictEqual(known, payload);
      return { ...letter, v: spec.version, payload: known, later: hasMore ? { v, payload } : undefined };
    } catch {
      return answer ? null : { ...letter, due: stored.due, unknown: true, overdue: stored.overdue };
    }
  }

  /** Results and events that another schema can't express are left out. */
  reviveAvatar(kind: KindModel, record: AvatarRecord | undefined): AvatarRecord | undefined {
    const { avatar, results, events } = this.model;
    if ((kind === avatar) !== (record !== undefined)) {
      throw new Error(
        `a ${kind.name} is ${record ? 'no avatar, but this entity is one' : 'an avatar, but this entity is none'}`,
      );
    }
    if (this.isBehind) this.checkSpaces(record?.home?.name);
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

/** A letter as it was before an earlier schema met it. */
function asSent({ later, overdue, ...letter }: Letter): Letter {
  return { ...letter, ...later, unknown: undefined, due: overdue ? 0 : letter.due };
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
