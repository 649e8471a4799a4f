/** A token bucket, which starts full. */
export class Allowance {
  private left: number;
  private countedAt = -Infinity;

  constructor(
    private readonly perSecond: number,
    private readonly burst: number,
  ) {
    this.left = burst;
  }

  /** False, and nothing is taken, if too little is left. */
  take(cost: number, now: number): boolean {
    this.left = Math.min(this.burst, this.left + ((now - this.countedAt) * this.perSecond) / 1000);
    this.countedAt = now;
    if (this.left < cost) return false;
    this.left -= cost;
    return true;
  }

  giveBack(cost: number): void {
    this.left = Math.min(this.burst, this.left + cost);
  }
}
