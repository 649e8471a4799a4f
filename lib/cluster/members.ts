import type { ClusterState } from '../store/store.ts';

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
  /** By region: the share of a tick that it takes. One that has only just loaded is absent. */
  regionLoads?: Record<number, number>;
  /** The game's `priority` of each kind, for the gateways. */
  priorities: number[];
}

export interface GatewayDetails {
  clients: number;
  /** Where clients can reach this very gateway. */
  publicUrl?: string;
  /** It is stopping, and takes no clients. */
  draining?: boolean;
}

export function zonesIn(state: ClusterState): (ZoneDetails & { id: string })[] {
  return membersIn<ZoneDetails>(state, 'zone');
}

export function gatewaysIn(state: ClusterState): (GatewayDetails & { id: string })[] {
  return membersIn<GatewayDetails>(state, 'gateway');
}

function membersIn<Details>(state: ClusterState, role: string): (Details & { id: string })[] {
  return state.members
    .filter((member) => member.role === role)
    .map(({ id, details }) => ({ ...(JSON.parse(details) as Details), id }));
}

/** The zones that regions may be given to. */
export function takersAmong(zones: readonly (ZoneDetails & { id: string })[]): string[] {
  return zones.filter(({ draining, joining }) => !draining && !joining).map(({ id }) => id);
}
