/** What some bots did in some span of time. */
export interface Sample {
  /** At its end: the bots connected, those on UDP, and the lowest snapshot rate that any has had over its life. */
  connected: number;
  onUdp: number;
  slowestRate: number;
  /** The share of the time that the busiest thread was working. */
  busy: number;
  /** How often each message came up. */
  errors: Record<string, number>;
  reconnects: number;
  botSeconds: number;
  bytes: number;
  snapshots: number;
  fullSnapshots: number;
  lostSnapshots: number;
  roundTripsMs: number[];
}

export function emptySample(): Sample {
  const counts = { reconnects: 0, botSeconds: 0, bytes: 0, snapshots: 0, fullSnapshots: 0, lostSnapshots: 0 };
  return { connected: 0, onUdp: 0, slowestRate: Infinity, busy: 0, errors: {}, ...counts, roundTripsMs: [] };
}
