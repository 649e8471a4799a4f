import type { ClusterState, Member } from '../store/store.ts';

export interface ZoneDetails {
  /** Where gateways dial it. */
  address: string;
  /** It is stopping, and wants no regions. */
  draining: boolean;
  /** It wants no regions yet, because some gateway has still to link to it. */
  joining?: boolean;
  /** The share of a tick that its work takes. */
  load: number;
  entities: number;
  /** By region: the share of a tick that it takes. Idle ones and instances are absent. */
  regionLoads?: Record<number, number>;
  /** By space: how many instances it runs. */
  instances?: Record<string, number>;
  /** Instances that it would hand over, once their next zones have loaded them. */
  gifts?: [id: number, name: string, zone: string][];
  /** It lacks some of the regions that are planned for it, or has not yet measured them. */
  settling?: boolean;
  /** Regions that others still own, and that it has loaded and could take over at once. */
  ready?: number[];
  /** The game's `priority` of each kind, for the gateways. */
  priorities: number[];
  /** The `stopUntil` of the patch for which it has stopped its rules and stored everything. */
  stoodStill?: number;
  /** Set while its schema is not the world's. */
  waitsWith?: Waiting;
  /** Entities in its regions that only a later schema can hold. */
  shelved?: number;
}

export interface Waiting {
  hash: string;
  version: number;
  /** The patch's shares that it has loaded. */
  loaded: number[];
  /** The `stopUntil` of the standstill in which it has read all that the old zones have stored. */
  caughtUp?: number;
}

export type WaitingZone = LiveZone & { waitsWith: Waiting };

export interface GatewayDetails {
  clients: number;
  /** Where clients can reach this very gateway. */
  publicUrl?: string;
  /** It is stopping, and takes no clients. */
  draining?: boolean;
}

export type LiveZone = ZoneDetails & { id: string; silentMs: number };

export function zonesIn(state: ClusterState): LiveZone[] {
  return membersIn<ZoneDetails>(state, 'zone');
}

/** The zones that wait to patch the world. */
export function waitingIn(state: ClusterState): WaitingZone[] {
  return membersIn<WaitingZone>(state, 'waiting').filter(({ draining }) => !draining);
}

export function gatewaysIn(state: ClusterState): (GatewayDetails & { id: string })[] {
  return membersIn<GatewayDetails>(state, 'gateway');
}

/** A member that has not changed is the same object from beat to beat, and so is what this gives for it. */
const parsed = new WeakMap<Member, unknown>();

function membersIn<Details>(state: ClusterState, role: string): (Details & { id: string; silentMs: number })[] {
  return state.members
    .filter((member) => member.role === role)
    .map((member) => {
      const { id, details, silentMs } = member;
      if (!parsed.has(member)) parsed.set(member, { ...(JSON.parse(details) as Details), id, silentMs });
      return parsed.get(member) as Details & { id: string; silentMs: number };
    });
}

/** The zones that regions may be given to. */
export function takersAmong(zones: readonly (ZoneDetails & { id: string })[]): string[] {
  return zones.filter(({ draining, joining }) => !draining && !joining).map(({ id }) => id);
}

/** What a zone or a gateway says while it waits for `Store.upgrade`. */
export const EARLIER_RELEASE =
  'an earlier release still runs this world. Stop its zones and gateways, and a zone of this release will upgrade it';
