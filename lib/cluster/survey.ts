import { isRecord, type SchemaSpec, type Value } from '../schema/spec.ts';

/** Where the inspector asks every zone what it has. */
export const SURVEY_CHANNEL = 'survey';
/** A region's density is counted in this many cells each way. */
export const DENSITY_SIDE = 16;

export interface Survey {
  request: string;
  replyTo: string;
  /** Each entity's position, or else only their density. */
  points: boolean;
  /** Asks for one entity's fields: by its id, or the nearest in the region of a point. */
  entity?: number;
  nearest?: { x: number; y: number };
}

export interface RegionSurvey {
  index: number;
  entities: number;
  /** Since it was loaded. */
  handoffs: number;
  /** The kind's index, x and y of each entity. */
  points?: [number, number, number][];
  /** Row by row. */
  density?: number[];
}

export interface ZoneSurvey {
  request: string;
  zoneId: string;
  regions: RegionSurvey[];
  entity?: { region: number; player?: string; fields: Record<string, Value> };
}

/** What the inspector's page gets. */
export interface WorldSurvey {
  world: SchemaSpec['world'];
  kinds: string[];
  avatar: string;
  /** Every live zone, oldest first. One that did not answer in time has no survey. */
  zones: { id: string; load: number; entities: number; survey?: ZoneSurvey }[];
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
