/** Bytes from a peer that break their format. */
export class WireError extends Error {
  override readonly name = 'WireError';
}

const WORD = 2 ** 32;
/** A Rice code counts this far in unary, and then goes on as Exp-Golomb, so that a surprise is not dear. */
const RICE_STEPS = 4;

export function atMost(value: number, max: number): number {
  if (value > max) throw new WireError('a value is out of range');
  return value;
}

/** How many bits a whole number needs. Zero needs none. */
export function bitLength(value: number): number {
  return value < WORD ? 32 - Math.clz32(value) : 64 - Math.clz32(value / WORD);
}

/** 0, -1, 1, -2, 2 … become 0, 1, 2, 3, 4 … */
export function zigzag(value: number): number {
  return value < 0 ? -2 * value - 1 : 2 * value;
}

export function unzigzag(value: number): number {
  return value % 2 === 1 ? -(value + 1) / 2 : value / 2;
}

/** The length of `value` in Exp-Golomb code of the given order. */
export function golombLength(value: number, order: number): number {
  return 2 * bitLength(value + (1 << order)) - order - 1;
}

/**
 * Packs bits from the lowest of each byte up. It writes whole words, so it needs a little-endian machine. Whether a
 * write crosses into the next word is a coin toss that no predictor can call, so writes do not branch on it.
 */
export class BitWriter {
  bitCount = 0;
  /** In the word that is being filled, the bits beyond `bitCount` are zero. Later words may hold anything. */
  private words = new Int32Array(16);
  private bytes = new Uint8Array(this.words.buffer);

  reset(): this {
    this.bitCount = this.words[0] = 0;
    return this;
  }

  /** Up to 32 bits. `value` must have no higher bit set. */
  bits(value: number, count: number): void {
    const at = this.bitCount >>> 5;
    const used = this.bitCount & 31;
    if (at + 2 >= this.words.length) this.grow();
    const { words } = this;
    words[at] |= value << used;
    // In two steps, because a shift by 32 is a shift by 0.
    words[at + 1] = (value >>> 1) >>> (31 - used);
    this.bitCount += count;
  }

  flag(value: boolean): boolean {
    this.bits(value ? 1 : 0, 1);
    return value;
  }

  /** Up to 53 bits. */
  uint(value: number, count: number): void {
    if (count <= 32) return this.bits(value, count);
    this.bits(value % WORD, 32);
    this.bits(Math.floor(value / WORD), count - 32);
  }

  /** Exp-Golomb: short for small values. Zeros count the extra bits, a one ends them, and the low bits follow. */
  golomb(value: number, order: number): void {
    const shifted = value + (1 << order);
    const low = bitLength(shifted) - 1;
    const zeros = low - order;
    if (zeros + low < 30) return this.bits((((shifted - (1 << low)) << 1) | 1) << zeros, zeros + low + 1);
    this.uint(0, zeros);
    this.bits(1, 1);
    this.uint(shifted - 2 ** low, low);
  }

  /** Shortest for values of about `order` bits, up to 20. Zeros count the high part, a one ends them, and the low bits follow. */
  rice(value: number, order: number): void {
    if (value >= RICE_STEPS << order) {
      this.bits(0, RICE_STEPS);
      return this.golomb(value - (RICE_STEPS << order), order + 1);
    }
    const high = value >>> order;
    this.bits((((value - (high << order)) << 1) | 1) << high, high + 1 + order);
  }

  signed(value: number, order: number): void {
    this.golomb(zigzag(value), order);
  }

  /** Any safe whole number: its length in 6 bits, then all its bits. */
  wide(value: number): void {
    const length = bitLength(value);
    this.bits(length, 6);
    this.uint(value, length);
  }

  raw(bytes: Uint8Array): void {
    for (const byte of bytes) this.bits(byte, 8);
  }

  /** Pads with zeros to a pair of words, and returns the next word's index for `copy`. */
  align(): number {
    this.uint(0, -this.bitCount & 63);
    return this.bitCount >>> 5;
  }

  /** Appends bits that `source` wrote between two calls of `align`. Most need only one turn of the loop. */
  copy(source: BitWriter, firstWord: number, count: number): void {
    for (let from = firstWord, left = count; left > 0; from += 2, left -= 64) {
      const at = this.bitCount >>> 5;
      const used = this.bitCount & 31;
      if (at + 2 >= this.words.length) this.grow();
      const { words } = this;
      const low = source.words[from];
      const high = source.words[from + 1];
      words[at] |= low << used;
      words[at + 1] = ((low >>> 1) >>> (31 - used)) | (high << used);
      words[at + 2] = (high >>> 1) >>> (31 - used);
      this.bitCount += left < 64 ? left : 64;
    }
  }

  /** Thirty-two of the bits so far, with zeros beyond them. */
  wordAt(index: number): number {
    return this.words[index];
  }

  /** The bytes so far, valid until the next write. */
  view(): Uint8Array {
    return this.bytes.subarray(0, (this.bitCount + 7) >>> 3);
  }

  /** A copy of the bytes so far. */
  finish(): Uint8Array {
    return this.view().slice();
  }

  private grow(): void {
    const larger = new Int32Array(this.words.length * 2);
    larger.set(this.words);
    this.words = larger;
    this.bytes = new Uint8Array(larger.buffer);
  }
}

/** Reads what a `BitWriter` wrote. Running past the end throws a `WireError`. */
export class BitReader {
  private position = 0;
  private readonly end: number;

  constructor(private readonly bytes: Uint8Array) {
    this.end = bytes.length * 8;
  }

  get remaining(): number {
    return this.end - this.position;
  }

  /** Up to 24 bits. */
  bits(count: number): number {
    const value = this.peek() & ((1 << count) - 1);
    this.skip(count);
    return value;
  }

  flag(): boolean {
    this.skip(1);
    const at = this.position - 1;
    return ((this.bytes[at >>> 3] >>> (at & 7)) & 1) === 1;
  }

  uint(count: number): number {
    return count <= 24 ? this.bits(count) : this.bits(24) + this.uint(count - 24) * 2 ** 24;
  }

  golomb(order: number): number {
    let zeros = 0;
    let window = this.peek();
    for (; window === 0; window = this.peek(), zeros += 24) this.skip(24);
    const more = 31 - Math.clz32(window & -window);
    this.skip(more + 1);
    const low = zeros + more + order;
    if (low <= 24) return this.bits(low) + (1 << low) - (1 << order);
    if (low > 52) throw new WireError('a number is too large');
    return this.uint(low) + 2 ** low - (1 << order);
  }

  signed(order: number): number {
    return unzigzag(this.golomb(order));
  }

  rice(order: number): number {
    const window = this.peek();
    if ((window & ((1 << RICE_STEPS) - 1)) === 0) {
      this.skip(RICE_STEPS);
      return (RICE_STEPS << order) + this.golomb(order + 1);
    }
    const high = 31 - Math.clz32(window & -window);
    this.skip(high + 1 + order);
    return (high << order) | ((window >>> (high + 1)) & ((1 << order) - 1));
  }

  /** Goes on from another bit. */
  seek(position: number): void {
    this.position = position;
  }

  wide(): number {
    const length = this.bits(6);
    if (length > 53) throw new WireError('a number is too large');
    return this.uint(length);
  }

  /** A count of things that each take a bit or more, so that a short message can't ask for a long loop. */
  count(order: number): number {
    const count = this.golomb(order);
    if (count > this.remaining) throw new WireError('a count exceeds the message');
    return count;
  }

  raw(length: number): Uint8Array {
    if (length * 8 > this.remaining) throw new WireError('the message ends early');
    const bytes = new Uint8Array(length);
    for (let i = 0; i < length; i++) bytes[i] = this.bits(8);
    return bytes;
  }

  /** The next 24 bits, with zeros past the end. */
  private peek(): number {
    const { bytes } = this;
    const at = this.position >>> 3;
    let window = 0;
    if (at + 3 < bytes.length)
      window = bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | (bytes[at + 3] << 24);
    else for (let i = at; i < bytes.length; i++) window |= bytes[i] << ((i - at) * 8);
    return (window >>> (this.position & 7)) & 0xffffff;
  }

  private skip(count: number): void {
    this.position += count;
    if (this.position > this.end) throw new WireError('the message ends early');
  }
}
