import { crc32 } from 'node:zlib';
import type { LiveZone } from '../../../lib/cluster/members.ts';
import type { Clock } from '../../../lib/runtime/clock.ts';
import type { Logger } from '../../../lib/runtime/logger.ts';
import type { UplinkTarget } from '../sessions/upstream.ts';
import type { Owners } from './owners.ts';
import type { ZoneLink } from './zone-link.ts';

const REDIAL_MS = 200;
/** A link goes when nothing has needed it for this long, which outlasts a player's step back and forth. */
const IDLE_MS = 10_000;

const IDLE = 'it is idle';

export type OpenLink = (zone: { id: string; address: string }, onClosed: (reason: string) => void) => ZoneLink;

interface Peer {
  readonly id: string;
  readonly address: string;
  /** When it may be dialled next. */
  dialAt: number;
  failing: boolean;
}

/** Keeps a link to each zone that the gateway's players need, or are about to. */
export class ZoneLinks {
  private readonly links = new Map<string, ZoneLink>();
  private zones = new Map<string, Peer>();
  /** By zone: until when. */
  private readonly needs = new Map<string, number>();
  /** Which zone to try while no link works. */
  private probe: number;

  constructor(
    gatewayId: string,
    readonly owners: Owners,
    private readonly open: OpenLink,
    private readonly clock: Clock,
    private readonly logger: Logger,
  ) {
    this.probe = crc32(gatewayId);
  }

  get liveCount(): number {
    return [...this.links.values()].filter((link) => link.live).length;
  }

  /** The zones that it needs, and whose last dial has failed. */
  get failingCount(): number {
    return [...this.needs.keys()].filter((id) => this.zones.get(id)?.failing && !this.links.get(id)?.live).length;
  }

  get zoneIds(): string[] {
    return [...this.links.keys()];
  }

  /** It dials if need be. */
  uplinkTo(region: number, zoneId?: string): UplinkTarget | null {
    return this.need(this.owners.zoneOf(region, zoneId))?.uplink ?? null;
  }

  /** `regions` are those that its players are in, and `called` the zones that it should link to for other reasons. */
  observe(zones: readonly LiveZone[], regions: ReadonlySet<number>, called: Iterable<string>): void {
    const { owners, links, needs } = this;
    const now = this.clock.now();
    this.zones = new Map(
      zones.map(({ id, address }) => [id, this.zones.get(id) ?? { id, address, dialAt: 0, failing: false }]),
    );
    for (const id of [...owners.around(regions), ...called]) this.need(id);
    for (const { id, joining, gifts = [] } of zones) {
      // A new zone takes no region until every gateway has reached it.
      if (joining) this.need(id);
      for (const [instance, , taker] of gifts) if (regions.has(instance)) this.need(taker);
    }

    for (const [id, until] of needs) if (now > until) needs.delete(id);
    for (const [id, link] of links) {
      // A zone that has lost its lease may still be the only one that runs its regions. Its link goes once it is not.
      if (!this.zones.has(id) && owners.regionsOf(id).length === 0) link.close('it left the cluster');
      else if (needs.has(id)) continue;
      else if (link.isInUse(now - IDLE_MS) || (link.live && this.liveCount === 1)) needs.set(id, now + IDLE_MS);
      else link.close(IDLE);
    }
    // Readiness says that the gateway can reach the zones, so even one without players keeps a link.
    if (zones.length > 0 && this.liveCount === 0 && [...links.keys()].every((id) => this.zones.get(id)?.failing))
      this.need(zones[this.probe++ % zones.length].id);
  }

  /** Once a tick. */
  flush(): void {
    for (const link of this.links.values()) link.flush();
    for (const id of this.needs.keys()) this.dial(id);
  }

  close(): void {
    this.zones.clear();
    for (const link of this.links.values()) link.close('the gateway is done with it');
  }

  private need(id: string): ZoneLink | undefined {
    if (this.zones.has(id)) this.needs.set(id, this.clock.now() + IDLE_MS);
    return this.dial(id);
  }

  private dial(id: string): ZoneLink | undefined {
    const zone = this.zones.get(id);
    if (zone && !this.links.has(id) && this.clock.now() >= zone.dialAt)
      this.links.set(
        id,
        this.open(zone, (reason) => this.closed(id, reason)),
      );
    return this.links.get(id);
  }

  private closed(id: string, reason: string): void {
    const { live } = this.links.get(id)!;
    this.links.delete(id);
    const zone = this.zones.get(id);
    if (!zone) return;
    const fields = { zone: id, address: zone.address, reason };
    zone.failing &&= reason !== IDLE;
    if (reason === IDLE) return this.logger.debug(fields, 'letting an idle link go');
    if (live) this.logger.info(fields, 'the link to a zone has closed');
    else if (!zone.failing)
      this.logger.warn(
        fields,
        "cannot reach a zone. If this lasts, check the zone's --host and --advertise, the cluster secret, and --link-ca",
      );
    zone.failing = !live;
    zone.dialAt = this.clock.now() + REDIAL_MS;
  }
}
