#nullable enable
using System;
using System.Linq;

namespace Shardless
{
    /// <summary>A space's axes. Positions inside the client are in fine units, 256 to the world's precision.</summary>
    internal sealed class Units
    {
        public const int FinePerStep = 256;

        public readonly Axis X, Y, Z;
        public readonly bool IsElevated;

        /// <summary>A longer move in one tick is a teleport.</summary>
        public readonly double LongestStride;

        /// <summary>With no name, they hold a position in any space.</summary>
        public Units(Value schema, string? name)
        {
            var world = schema["world"];
            var all = schema["spaces"].Fields.Select(space => space.Value).Append(world).ToArray();
            var some = name == null ? all : new[] { schema["spaces"].TryGet(name, out var named) ? named : world };
            var precision = Field.Setting(world, "precision", double.Epsilon, double.MaxValue);
            double Elevation(Value space, int end) => space["elevation"].RawItems.ElementAtOrDefault(end).AsDouble();
            X = new Axis(0, some.Max(space => space["width"].AsDouble()), precision);
            Y = new Axis(0, some.Max(space => space["height"].AsDouble()), precision);
            Z = new Axis(some.Min(space => Elevation(space, 0)), some.Max(space => Elevation(space, 1)), precision);
            IsElevated = all.Any(space => !space["elevation"].IsNull);
            LongestStride = world["maxSpeed"].AsDouble() / world["tickRate"].AsDouble() * (FinePerStep / precision) + FinePerStep;
        }

        public bool IsLike(Units other) => X.IsLike(other.X) && Y.IsLike(other.Y) && Z.IsLike(other.Z) && LongestStride == other.LongestStride;
    }

    internal sealed class Axis
    {
        /// <summary>A track's origin is this many bits of steps above the lowest.</summary>
        public readonly int StepBits;
        public readonly long LowestStep;

        private readonly double min, max, finePerUnit;

        public Axis(double min, double max, double precision)
        {
            (this.min, this.max, finePerUnit) = (min, max, Units.FinePerStep / precision);
            var (lowest, highest) = (Math.Floor(min / precision) - 2, Math.Ceiling(max / precision) + 2);
            if (!(min <= max && lowest > -(1L << 47) && highest < 1L << 47)) throw new WireException("its world has an impossible size");
            LowestStep = (long)lowest;
            StepBits = Numbers.BitLength((long)highest - LowestStep);
        }

        public double FromFine(double fine) => Numbers.Clamp(fine / finePerUnit, min, max);

        public double ToFine(double value) => double.IsFinite(value)
            ? Numbers.Round(Numbers.Clamp(value, min, max) * finePerUnit)
            : throw new ArgumentException("a coordinate must be a finite number");

        public bool IsLike(Axis other) => (min, max, finePerUnit) == (other.min, other.max, other.finePerUnit);
    }
}
