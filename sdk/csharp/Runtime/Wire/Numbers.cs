#nullable enable
using System;

namespace Shardless
{
    internal static class Numbers
    {
        public const long MaxSafe = (1L << 53) - 1;
        public const double Turn = 2 * Math.PI;

        private static readonly byte[] Lengths = MakeLengths();

        /// <summary>How many bits a number needs. Zero needs none.</summary>
        public static int BitLength(long value)
        {
            var (rest, length) = ((ulong)value, 0);
            for (; rest > 255; rest >>= 8) length += 8;
            return length + Lengths[rest];
        }

        /// <summary>0, -1, 1, -2 and 2 have the sizes 0 to 4.</summary>
        public static long SizeOf(long value) => (value << 1) ^ (value >> 63);

        public static long OfSize(long size) => (size >> 1) ^ -(size & 1);

        /// <summary>A half goes up, as on the server.</summary>
        public static double Round(double value)
        {
            var floor = Math.Floor(value);
            return value - floor >= 0.5 ? floor + 1 : floor;
        }

        public static double Clamp(double value, double min, double max) => value < min ? min : value > max ? max : value;

        public static long AtMost(long value, long max) => value >= 0 && value <= max ? value : throw new WireException("a value is out of range");

        private static byte[] MakeLengths()
        {
            var lengths = new byte[256];
            for (var i = 1; i < lengths.Length; i++) lengths[i] = (byte)(lengths[i / 2] + 1);
            return lengths;
        }
    }
}
