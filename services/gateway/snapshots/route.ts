/** A delay this far beyond the route's own starts a spell. */
const CLEAR_MS = 30;
/** A spell is judged once it has lasted this long, and its delay is too long by this many times the jitter as well. */
const LEAST_SPELL_MS = 100;
const JITTER_ROOM = 4;
/** The jitter is a mean over about this many ACKs. */
const JITTER_ACKS = 8;
const MOST_JITTER_MS = 100;
/** A climb of less than this may be chance. */
const LEAST_CLIMB_MS = 80;
/** In a spell of fewer samples than this, each third is one sample with all its jitter, so a climb must be high and even. */
const BRIEF_SPELL = 5;
const LEAST_BRIEF_CLIMB_MS = 200;
/** TCP delivers snapshots in pairs, so a queue can climb in stairs. A brief spell shows a step only if it is this long. */
const LEAST_STEP_MS = 300;
/** A spell keeps the least delay of each stretch. Beyond this many stretches, their length doubles. */
const MAX_STRETCHES = 32;
const FIRST_STRETCH_MS = 25;
/** The share of the stream that is taken to get through, however little is ACKed. */
const LEAST_ARRIVING = 0.4;

export interface Sample {
  readonly sentAt: number;
  /** Of the whole stream, up to and with this snapshot: what was sent, and what of that has been ACKed. */
  readonly sentBytes: number;
  readonly ackedBytes: number;
  /** The round trip, and what is left of it without the wait that the gateway expected. */
  readonly lagMs: number;
  readonly delayMs: number;
}

/**
 * Tells a longer route from a queue, by the shape of the delay. A route's steps up and then stays level, while a queue's
 * climbs for as long as too much is sent. Only least delays count, since jitter and retransmissions never shorten one.
 */
export class Route {
  /** The round trip without a queue. Infinite until the first ACK. */
  ms = Infinity;
  jitterMs = 0;
  private lastMs = 0;
  private changeMs = 0;
  /** The samples since the delay was last the route's own. */
  private spell: Sample[] = [];
  private stretchMs = FIRST_STRETCH_MS;

  /** If a queue of over `bearableMs` is growing, the bytes a millisecond that get through it. */
  note(sample: Sample, bearableMs: number): number | null {
    const { delayMs } = sample;
    const sustainedMs = Math.min(delayMs, this.lastMs);
    this.noteJitter(delayMs);
    this.ms = Math.min(this.ms, sample.lagMs);
    if (delayMs <= this.ms + CLEAR_MS) {
      this.endSpell();
      return null;
    }
    this.keep(sample);
    const excessMs = sustainedMs - this.ms;
    return excessMs > bearableMs + JITTER_ROOM * this.jitterMs ? this.judge(excessMs) : null;
  }

  /** Takes the route to be this long, until an ACK shows it to be shorter. */
  lengthen(ms: number): void {
    this.ms = Math.max(this.ms, ms);
    this.endSpell();
  }

  endSpell(): void {
    if (this.spell.length > 0) this.spell = [];
    this.stretchMs = FIRST_STRETCH_MS;
  }

  /** Only a zigzag counts, so that a step, a climb and a fall add nothing. */
  private noteJitter(delayMs: number): void {
    const changeMs = this.ms === Infinity ? 0 : delayMs - this.lastMs;
    const zigzagMs = changeMs * this.changeMs < 0 ? Math.min(Math.abs(changeMs), Math.abs(this.changeMs)) : 0;
    this.jitterMs = Math.min(MOST_JITTER_MS, this.jitterMs + (zigzagMs - this.jitterMs) / JITTER_ACKS);
    this.lastMs = delayMs;
    this.changeMs = changeMs;
  }

  private keep(sample: Sample): void {
    const { spell, stretchMs } = this;
    const last = spell.at(-1);
    if (!last || Math.floor(last.sentAt / stretchMs) !== Math.floor(sample.sentAt / stretchMs)) spell.push(sample);
    else if (sample.delayMs < last.delayMs) spell[spell.length - 1] = sample;
    if (spell.length <= MAX_STRETCHES) return;
    this.spell = [];
    this.stretchMs *= 2;
    for (const each of spell) this.keep(each);
  }

  /** Compares the spell's thirds. A queue climbs from each to the next, and a step lies between only two of them. */
  private judge(excessMs: number): number | null {
    const { spell } = this;
    const lastedMs = spell[spell.length - 1].sentAt - spell[0].sentAt;
    if (lastedMs < LEAST_SPELL_MS) return null;
    const third = Math.round(spell.length / 3);
    const first = least(spell.slice(0, third));
    const last = least(spell.slice(-third));
    const middle = spell.length > 2 ? least(spell.slice(third, -third)) : first;
    const early = middle.delayMs - first.delayMs;
    const late = last.delayMs - middle.delayMs;

    const brief = spell.length < BRIEF_SPELL;
    if (Math.min(early, late) > (brief ? Math.max(early, late, excessMs / 4) / 2.5 : excessMs / 10)) {
      const climbMs = last.lagMs - first.lagMs;
      if (climbMs < (brief ? LEAST_BRIEF_CLIMB_MS : LEAST_CLIMB_MS) + this.jitterMs) return null;
      return bytesBetween(first, last) / (last.sentAt - first.sentAt + climbMs);
    }
    if (Math.abs(early + late) < excessMs / 5) this.lengthen(Math.min(middle.delayMs, last.delayMs));
    if (this.spell.length <= 2 || (brief && lastedMs < LEAST_STEP_MS)) return null;
    // What came before the step is left behind, and the rest is judged by itself.
    const stepsLate = Math.abs(late) > Math.abs(early);
    if (stepsLate && late > 0) this.ms = Math.max(this.ms, Math.min(first.delayMs, middle.delayMs));
    this.spell = spell.slice(stepsLate ? -third : third);
    return stepsLate ? null : this.judge(excessMs);
  }
}

/** What got through. Only what was ACKed surely did, but so did snapshots that were overtaken, or whose ACK was lost. */
export function bytesBetween(from: Sample, to: Sample): number {
  return Math.max(to.ackedBytes - from.ackedBytes, LEAST_ARRIVING * (to.sentBytes - from.sentBytes));
}

function least(samples: readonly Sample[]): Sample {
  return samples.reduce((best, each) => (each.delayMs < best.delayMs ? each : best));
}
