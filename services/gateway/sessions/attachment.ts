import type { Claim } from '../../../lib/cluster/link/link.ts';
import { isInstance } from '../../../lib/schema/spaces.ts';
import type { View } from '../snapshots/view.ts';
import type { UplinkTarget, Upstream } from './upstream.ts';

export interface Epochs {
  /** False if the region is known to have a newer epoch. */
  admits(claim: Claim): boolean;
}

/** Which zone serves one client. A zone is known here by where its uplinks wait. */
export class Attachment {
  /** The zone whose frames count, and the tick at which it took the avatar. */
  private zone: UplinkTarget | null = null;
  private since = -1;
  /** The claim that it was last served under, unless that region has said that it is being handed over. */
  private claim: Claim | null = null;

  constructor(
    private readonly upstream: Upstream,
    private readonly view: View,
    /** Where the avatar was last known to be, or to be going. */
    public region: number | null = null,
  ) {}

  get zoneId(): string | undefined {
    return this.zone?.zoneId;
  }

  isTo(zone: UplinkTarget): boolean {
    return this.zone === zone;
  }

  /** False if the claim is out of date. */
  honour(zone: UplinkTarget, claim: Claim, epochs: Epochs): boolean {
    const overtaken = this.zone !== null && this.zone !== zone && claim.since < this.since;
    const isOutdated =
      this.claim?.region === claim.region && claim.epoch < this.claim.epoch && isInstance(claim.region);
    if (overtaken || isOutdated || !epochs.admits(claim)) {
      if (this.zone === zone) this.zone = null;
      return false;
    }
    const old = this.claim;
    if (old && (old.region === claim.region ? old.epoch < claim.epoch : !epochs.admits(old))) this.view.distrust();
    this.claim = claim;
    this.region = claim.region;
    this.zone = zone;
    this.since = claim.since;
    this.upstream.reroute(zone);
    return true;
  }

  /** `zone` says that the avatar is on its way to a region, whose owner is `next`. */
  depart(zone: UplinkTarget, region: number, next: UplinkTarget | null): void {
    if (this.zone !== zone) return;
    if (this.claim?.region === region) this.claim = null;
    this.region = region;
    this.upstream.reroute(next);
  }

  /** The link to a zone has closed. */
  forget(zone: UplinkTarget): void {
    if (this.zone === zone) this.zone = null;
    this.upstream.forget(zone);
  }
}
