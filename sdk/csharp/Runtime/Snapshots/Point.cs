#nullable enable
using System;

namespace Shardless
{
    /// <summary>A position in fine units.</summary>
    internal readonly struct Point
    {
        public readonly double X, Y, Z;

        public Point(double x, double y, double z) => (X, Y, Z) = (x, y, z);

        public double Length => Math.Sqrt(X * X + Y * Y + Z * Z);

        public static Point operator +(in Point a, in Point b) => new Point(a.X + b.X, a.Y + b.Y, a.Z + b.Z);
        public static Point operator -(in Point a, in Point b) => new Point(a.X - b.X, a.Y - b.Y, a.Z - b.Z);
        public static Point operator *(in Point a, double times) => new Point(a.X * times, a.Y * times, a.Z * times);
    }
}
