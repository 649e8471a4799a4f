import { crc32 } from 'node:zlib';
import type { GatewayDetails } from '../../../lib/cluster/members.ts';
import { NOTHING } from '../../../lib/protocol/snapshot.ts';
import type { RegionOwner } from '../../../lib/store/store.ts';
import { place, type Plan } from '../../../lib/topology/placement.ts';
import type { World } from '../snapshots/world.ts';
import type { Session, Sessions } from './session.ts';

/** A gateway takes clients from others until it has this much of an even share, and sheds them beyond the next. */
const FULL = 1.25;
const OVERLOADED = 1.5;
/** Added to both, because in a small cluster an uneven share overloads nobody. */
const SLACK_CLIENTS = 20;
/** A client leaves only when it is this far beyond its gateway's area, as a share of the interest radius. */
const HYSTERESIS = 0.5;
const AGAIN_MS = 10_000;
/** With five beats a second, a gateway moves a hundred clients a second at most. */
const PER_BEAT = 20;

interface Peer {
  readonly id: string;
  readonly url: string;
  clients: number;
  /** How many more this gateway may send it in this beat. */
  room: number;
}

/**
 * Gathers the players of each area on one gateway, where they share the encoding of what they all see. The gateways
 * that have a public URL divide the regions among themselves, and an instance goes with a region of its zone.
 */
export class Affinity {
  /** New areas for the next beat to store. */
  proposal: string | undefined;
  private plan: Plan = [];
  private text: string | null = null;
  /** The areas that were last found to suit these gateways. */
  private suited: { text: string | null; ids: string } | null = null;
  private gateways: readonly string[] = [];

  constructor(
    private readonly gatewayId: string,
    private readonly world: World,
    private readonly sessions: Sessions,
    private readonly owners: { regionsOf(zoneId: string): readonly RegionOwner[] },
  ) {}

  observe(members: readonly (GatewayDetails & { id: string })[], areas: string | null, now: number): void {
    const { gatewayId, sessions } = this;
    const gateways = members.filter(({ publicUrl, draining }) => publicUrl !== undefined && !draining);
    const ids = gateways.map(({ id }) => id);
    if (areas !== this.text) [this.text, this.plan] = [areas, JSON.parse(areas ?? '[]') as Plan];
    this.gateways = ids;
    this.proposal = ids[0] === gatewayId ? this.nextAreas() : undefined;
    if (ids.length < 2 || !ids.includes(gatewayId)) return;

    const share = gateways.reduce((sum, { clients }) => sum + clients, 0) / gateways.length;
    // Every other gateway sees the same room, and may be filling it too.
    const roomAt = (clients: number): number =>
      Math.floor((FULL * share + SLACK_CLIENTS - clients) / Math.min(4, ids.length));
    const peers = gateways
      .filter(({ id }) => id !== gatewayId)
      .map(({ id, publicUrl, clients }): Peer => ({ id, url: publicUrl!, clients, room: roomAt(clients) }));
    let surplus = sessions.size - (OVERLOADED * share + SLACK_CLIENTS);
    let allowance = PER_BEAT;
    const send = (session: Session, peer: Peer | undefined, reason: string): void => {
      if (!peer || peer.room <= 0 || now - session.lastRedirectAt < AGAIN_MS) return;
      session.redirect(peer.url, reason);
      peer.room--;
      peer.clients++;
      surplus--;
      allowance--;
    };

    for (const session of sessions.values()) {
      if (allowance === 0) return;
      const home = this.homeOf(session);
      if (home !== gatewayId)
        send(
          session,
          peers.find(({ id }) => id === home),
          'area',
        );
    }
    for (const session of sessions.values()) {
      if (allowance === 0 || surplus <= 0) return;
      if (session.welcomed)
        send(
          session,
          peers.reduce((a, b) => (b.clients < a.clients ? b : a)),
          'load',
        );
    }
  }

  /** The oldest gateway keeps the areas. It starts from those that there are, so that few change hands. */
  private nextAreas(): string | undefined {
    const { text, gateways } = this;
    if (this.suited?.text === text && this.suited.ids === gateways.join()) return undefined;
    const next = JSON.stringify(place(this.world.atlas, gateways, this.plan));
    if (next === text) this.suited = { text, ids: gateways.join() };
    return next === text ? undefined : next;
  }

  private homeOfInstance(id: number, zoneId: string | undefined): string | null {
    if (zoneId === undefined) return this.gatewayId;
    const regions = this.owners.regionsOf(zoneId);
    if (regions.length > 0) return this.plan[this.world.atlas.placeOf(regions[crc32(`${id}`) % regions.length].region)];
    return this.plan[crc32(zoneId) % this.plan.length];
  }

  /** This gateway, unless the client is well inside another's area. */
  private homeOf({ snapshots, attachment }: Session): string | null {
    const { gatewayId } = this;
    const { model, atlas } = this.world;
    const { tick, view, selfId, ackedTick } = snapshots;
    const track = view.versionOf(selfId)?.track;
    if (!track || ackedTick === NOTHING.tick) return gatewayId;
    const grid = atlas.gridOf(snapshots.space.id);
    if (!grid) return this.homeOfInstance(snapshots.space.id, attachment.zoneId);
    const planned = (x: number, y: number): string | null => this.plan[atlas.placeOf(grid.at(x, y))];
    const x = model.units.x.fromTrack(track.xAt(tick));
    const y = model.units.y.fromTrack(track.yAt(tick));
    const home = planned(x, y);
    const margin = HYSTERESIS * model.spec.interest.radius;
    const isOurs = (dx: number, dy: number): boolean => planned(x + dx * margin, y + dy * margin) === gatewayId;
    return home === gatewayId || isOurs(-1, -1) || isOurs(1, -1) || isOurs(-1, 1) || isOurs(1, 1) ? gatewayId : home;
  }
}
