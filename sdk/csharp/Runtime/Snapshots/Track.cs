#nullable enable
using System;

namespace Shardless
{
    /// <summary>A straight line through time, in track units, 32 to the world's precision.</summary>
    internal struct Track
    {
        public const int PerStep = 32;

        private const int FinePerUnit = Units.FinePerStep / PerStep;

        public long Since;
        public Vector Origin, Velocity;

        /// <summary>Counts its entity's teleports. No move is drawn between two tracks that differ in it.</summary>
        public int Leaps;

        public static Track Read(ref BitReader source, long tick, Units units)
        {
            var moving = source.Flag();
            var track = new Track { Since = tick };
            track.Origin = new Vector(
                ReadOrigin(ref source, units.X, moving),
                ReadOrigin(ref source, units.Y, moving),
                units.IsElevated ? ReadOrigin(ref source, units.Z, moving) : 0);
            if (moving) track.Velocity = ReadFine(ref source, units);
            if (moving && track.Velocity.IsZero)
            {
                track.Leaps = (int)source.Bits(3);
                track.Velocity = ReadFine(ref source, units);
            }
            return track;
        }

        public readonly Vector At(long tick) => Origin + Velocity * (tick - Since);

        public readonly Point FineAt(double tick)
        {
            var ticks = tick - Since;
            return new Point(Origin.X + Velocity.X * ticks, Origin.Y + Velocity.Y * ticks, Origin.Z + Velocity.Z * ticks) * FinePerUnit;
        }

        public void ReadChange(ref BitReader source, long tick, Units units)
        {
            var since = tick - source.Golomb(0);
            var (velocity, order) = (default(Vector), 0);
            if (source.Flag())
            {
                var steps = Velocity.Steps;
                var turn = Vector.Read(ref source, steps.Order, units);
                (velocity, order) = ((steps + turn) * PerStep, turn.Order);
            }
            else if (source.Flag())
            {
                velocity = Velocity + ReadFine(ref source, units);
                if (velocity.IsZero)
                {
                    this = Read(ref source, since, units);
                    return;
                }
            }
            var weight = 1;
            while (weight < 4 && source.Flag()) weight++;
            var expected = At(since) + (velocity - Velocity) * weight;
            Origin = (Vector.Read(ref source, order, units) - (expected * -1).Steps) * PerStep;
            (Since, Velocity) = (since, velocity);
        }

        /// <summary>The residual is how many grains its entity is from where this track expected it.</summary>
        public void Correct(long tick, in Vector residual, int grain)
        {
            var signs = new Vector(Math.Sign(residual.X), Math.Sign(residual.Y), Math.Sign(residual.Z));
            var steps = residual * grain;
            Origin = (At(tick).Steps + steps) * PerStep;
            Velocity = (Velocity.Steps + steps - signs * (3 * grain / 4)) * PerStep;
            Since = tick;
        }

        private static long ReadOrigin(ref BitReader source, Axis axis, bool moving)
        {
            if (source.Flag()) return source.Signed(10);
            return PerStep * axis.LowestStep + (moving ? source.Bits(axis.StepBits + 5) : PerStep * source.Bits(axis.StepBits));
        }

        private static Vector ReadFine(ref BitReader source, Units units) => Vector.Read(ref source, Math.Max(0, 4 * (int)source.Bits(2) - 2), units);
    }
}
