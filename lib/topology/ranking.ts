/** Zones, by number, in rising order of load. Of two that are level, the lower number comes first. */
export class Ranking {
  private readonly zones: number[];

  constructor(private readonly loads: number[]) {
    this.zones = loads.map((_, zone) => zone).sort((a, b) => loads[a] - loads[b]);
  }

  at(rank: number): number {
    return this.zones[rank];
  }

  loadOf(zone: number): number {
    return this.loads[zone];
  }

  add(zone: number, load: number): void {
    const { zones } = this;
    this.loads[zone] += load;
    let rank = zones.indexOf(zone);
    for (; rank > 0 && this.precedes(zone, zones[rank - 1]); rank--) zones[rank] = zones[rank - 1];
    for (; rank + 1 < zones.length && this.precedes(zones[rank + 1], zone); rank++) zones[rank] = zones[rank + 1];
    zones[rank] = zone;
  }

  private precedes(a: number, b: number): boolean {
    return this.loads[a] < this.loads[b] || (this.loads[a] === this.loads[b] && a < b);
  }
}
