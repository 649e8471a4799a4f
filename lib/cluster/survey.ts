import { SortedMap } from '../schema/sorted-map.ts';
import type { SpaceName } from '../schema/spaces.ts';
import { isRecord, mapValues, type SchemaSpec, type Value } from '../schema/spec.ts';

/** Where the inspector asks every zone what it has. */
export const SURVEY_CHANNEL = 'survey';
/** A region's density is counted in this many cells each way. */
export const DENSITY_SIDE = 16;

/** The inspector shows no more of any one list. */
export const MOST_LISTED = 200;

export interface Survey {
  request: string;
  replyTo: string;
  /** The `siteIdOf` the regions to describe. */
  site: number;
  /** Each entity's position, or else only their density. */
  points: boolean;
  /** Asks for one entity's fields: by its id, or the nearest to a point. One near a border may belong to either region. */
  entity?: number;
  nearest?: { x: number; y: number };
  /** Only instances whose space or key holds this are listed. It is in lower case. */
  find?: string;
  /** Asks who watches the entity of this `nameOf`. */
  watched?: string;
}

export interface RegionSurvey {
  /** Within its space, row by row. */
  index: number;
  entities: number;
  /** Since it was loaded. */
  handoffs: number;
  /** The kind's index, x and y of each entity. */
  points?: [number, number, number][];
  /** Row by row. */
  density?: number[];
}

export interface InstanceSurvey extends SpaceName {
  id: number;
  entities: number;
  avatars: number;
}

export interface ZoneSurvey {
  request: string;
  zoneId: string;
  regions: RegionSurvey[];
  /** The one that was asked for, and those with the most avatars. */
  instances: InstanceSurvey[];
  /** How many players watch what was asked about, and the first of them. */
  watchers?: { count: number; players: string[] };
  entity?: {
    /** From the point that was asked for. */
    distance: number;
    space: SpaceName & { id: number };
    region: number;
    player?: string;
    fields: Record<string, Value>;
  };
}

/** What the inspector's page gets. */
export interface WorldSurvey {
  /** With the size and the regions of the space that is shown. */
  world: SchemaSpec['world'];
  /** The seamless ones. */
  spaces: { id: number; name: string }[];
  kinds: string[];
  avatar: string;
  keyedKinds: string[];
  /** A payload to start from for each message, if this inspector may send them. */
  messages?: Record<string, unknown>;
  /** Every live zone, oldest first. One that did not answer in time has no survey. */
  zones: { id: string; load: number; entities: number; instances: number; survey?: ZoneSurvey }[];
}

/** An entity's fields as JSON can hold them. A map becomes its first entries, and a note of how many more it has. */
export function abridged(fields: Record<string, unknown>): Record<string, Value> {
  return mapValues(fields, (value) => {
    if (!(value instanceof Map || value instanceof SortedMap)) return value as Value;
    const entries: Value[] = [];
    for (const entry of value as Iterable<Value>) if (entries.push(entry) === MOST_LISTED) break;
    return value.size > entries.length ? [...entries, `and ${value.size - entries.length} more`] : entries;
  });
}

export function encodeSurvey(message: Survey | ZoneSurvey): Uint8Array {
  return new TextEncoder().encode(JSON.stringify(message));
}

export function decodeSurvey<Message extends Survey | ZoneSurvey>(payload: Uint8Array): Message | undefined {
  try {
    const message: unknown = JSON.parse(new TextDecoder().decode(payload));
    return isRecord(message) && typeof message.request === 'string' ? (message as unknown as Message) : undefined;
  } catch {
    return undefined;
  }
}
