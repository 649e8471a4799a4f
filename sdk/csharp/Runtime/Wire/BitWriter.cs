#nullable enable
using System;
using System.Buffers.Binary;
using System.Text;

namespace Shardless
{
    /// <summary>Writes what a <see cref="BitReader"/> reads, into a buffer that it keeps.</summary>
    internal sealed class BitWriter
    {
        private byte[] bytes = new byte[256];
        private int position;

        /// <summary>Valid until the next write.</summary>
        public ReadOnlySpan<byte> Written => bytes.AsSpan(0, (position + 7) >> 3);

        public BitWriter Start(byte type)
        {
            position = 0;
            return Bits(type, 8);
        }

        public BitWriter Bits(long value, int count)
        {
            if ((position >> 3) + 9 > bytes.Length) Array.Resize(ref bytes, 2 * bytes.Length);
            var (at, used) = (position >> 3, position & 7);
            var kept = bytes[at] & ((1L << used) - 1);
            BinaryPrimitives.WriteInt64LittleEndian(bytes.AsSpan(at), kept | (value << used));
            position += count;
            return this;
        }

        public BitWriter Flag(bool value) => Bits(value ? 1 : 0, 1);

        public BitWriter Wide(long value) => Bits(Numbers.BitLength(value), 6).Bits(value, Numbers.BitLength(value));

        public BitWriter Golomb(long value, int order)
        {
            var shifted = value + (1L << order);
            var low = Numbers.BitLength(shifted) - 1;
            return Bits(0, low - order).Flag(true).Bits(shifted - (1L << low), low);
        }

        public BitWriter Signed(long value, int order) => Golomb(Numbers.SizeOf(value), order);

        public BitWriter Index(int index, int count) => Bits(index, Numbers.BitLength(count - 1));

        public void Text(string text)
        {
            var utf8 = Encoding.UTF8.GetBytes(text);
            Golomb(utf8.Length, 3);
            foreach (var each in utf8) Bits(each, 8);
        }
    }
}
