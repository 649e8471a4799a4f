#nullable enable
using System;
using System.Buffers.Binary;
using System.Runtime.CompilerServices;
using System.Text;

namespace Shardless
{
    /// <summary>Reads the protocol's numbers, from the lowest bit of each byte up.</summary>
    internal ref struct BitReader
    {
        private const int RiceSteps = 4;

        private static readonly Encoding StrictUtf8 = new UTF8Encoding(false, true);

        private readonly ReadOnlySpan<byte> bytes;
        private readonly long end;
        private long position;

        public BitReader(ReadOnlySpan<byte> bytes, int skippedBits = 0)
        {
            this.bytes = bytes;
            end = 8L * bytes.Length;
            position = skippedBits;
        }

        public long Remaining => end - position;

        /// <summary>The bytes after the one that is being read.</summary>
        public ReadOnlySpan<byte> Rest => bytes.Slice((int)((position + 7) >> 3));

        public static string Decode(ReadOnlySpan<byte> utf8)
        {
            try
            {
                return StrictUtf8.GetString(utf8);
            }
            catch (DecoderFallbackException)
            {
                throw new WireException("text is not UTF-8");
            }
        }

        /// <summary>Up to 56 bits.</summary>
        public long Bits(int count)
        {
            var value = Peek() & ((1L << count) - 1);
            Skip(count);
            return value;
        }

        public bool Flag()
        {
            var at = position;
            Skip(1);
            return ((bytes[(int)(at >> 3)] >> (int)(at & 7)) & 1) == 1;
        }

        /// <summary>One that may be left out at the end of a message.</summary>
        public bool LastFlag() => Remaining > 0 && Flag();

        public long Wide() => Bits((int)Numbers.AtMost(Bits(6), 53));

        public long Golomb(int order)
        {
            var window = Peek();
            var zeros = Numbers.BitLength(window & -window) - 1;
            if (window == 0 || zeros + order > 52) throw new WireException("a number is too large, or the message ends early");
            Skip(zeros + 1);
            return Bits(zeros + order) + (1L << (zeros + order)) - (1L << order);
        }

        public long Signed(int order) => Numbers.OfSize(Golomb(order));

        public long Rice(int order)
        {
            var window = Peek();
            if ((window & ((1 << RiceSteps) - 1)) == 0)
            {
                Skip(RiceSteps);
                return ((long)RiceSteps << order) + Golomb(order + 1);
            }
            var zeros = Numbers.BitLength(window & -window) - 1;
            Skip(zeros + 1 + order);
            return ((long)zeros << order) | ((window >> (zeros + 1)) & ((1L << order) - 1));
        }

        public long Index(long count)
        {
            if (count < 1 || count > Numbers.MaxSafe) throw new WireException("there is nothing to choose from");
            return Numbers.AtMost(Bits(Numbers.BitLength(count - 1)), count - 1);
        }

        public T OneOf<T>(T[] things) => things[Index(things.Length)];

        /// <summary>A count of things that take a bit or more each, so that a short message can't ask for a long loop.</summary>
        public long Count(int order)
        {
            var count = Golomb(order);
            return count <= Remaining ? count : throw new WireException("a count exceeds the message");
        }

        public string Text(long maxBytes = int.MaxValue)
        {
            var utf8 = new byte[Numbers.AtMost(Count(3), maxBytes)];
            for (var i = 0; i < utf8.Length; i++) utf8[i] = (byte)Bits(8);
            return Decode(utf8);
        }

        /// <summary>The next 56 bits, with zeros past the end.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        private long Peek()
        {
            var at = (int)(position >> 3);
            ulong window = 0;
            if (at + 8 <= bytes.Length) window = BinaryPrimitives.ReadUInt64LittleEndian(bytes.Slice(at));
            else for (var i = bytes.Length - 1; i >= at; i--) window = (window << 8) | bytes[i];
            return (long)(window >> (int)(position & 7)) & ((1L << 56) - 1);
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        private void Skip(int count)
        {
            position += count;
            if (position > end) EndEarly();
        }

        private static void EndEarly() => throw new WireException("the message ends early");
    }
}
