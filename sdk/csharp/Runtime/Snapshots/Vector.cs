#nullable enable
using System;

namespace Shardless
{
    /// <summary>A whole number for each axis. Without elevation, Z is 0 and is not sent.</summary>
    internal readonly struct Vector
    {
        public readonly long X, Y, Z;

        public Vector(long x, long y, long z) => (X, Y, Z) = (x, y, z);

        public bool IsZero => (X | Y | Z) == 0;

        /// <summary>Track units as the nearest whole steps.</summary>
        public Vector Steps => new Vector((X + 16) >> 5, (Y + 16) >> 5, (Z + 16) >> 5);

        /// <summary>The order of the code that suits numbers of this size.</summary>
        public int Order => Math.Clamp(Numbers.BitLength(Magnitude(X) + Magnitude(Y) + Magnitude(Z)) - 3, 0, 10);

        public static Vector operator +(in Vector a, in Vector b) => new Vector(a.X + b.X, a.Y + b.Y, a.Z + b.Z);
        public static Vector operator -(in Vector a, in Vector b) => new Vector(a.X - b.X, a.Y - b.Y, a.Z - b.Z);
        public static Vector operator *(in Vector a, long times) => new Vector(a.X * times, a.Y * times, a.Z * times);

        public static Vector Read(ref BitReader source, int order, Units units) =>
            new Vector(source.Signed(order), source.Signed(order), units.IsElevated ? source.Signed(order) : 0);

        private static long Magnitude(long value) => value < 0 ? -value : value;
    }
}
