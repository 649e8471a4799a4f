import type { SpaceName } from '../schema/spaces.ts';
import { isRecord, type SchemaSpec, type Value } from '../schema/spec.ts';

/** Where the inspector asks every zone what it has. */
export const SURVEY_CHANNEL = 'survey';
/** A region's density is counted in this many cells each way. */
export const DENSITY_SIDE = 16;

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
  /** Every live zone, oldest first. One that did not answer in time has no survey. */
  zones: { id: string; load: number; entities: number; instances: number; survey?: ZoneSurvey }[];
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
