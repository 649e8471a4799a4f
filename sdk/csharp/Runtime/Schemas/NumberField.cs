#nullable enable
using System;

namespace Shardless
{
    /// <summary>An int, a float or an angle, each of which is a whole number of steps.</summary>
    internal sealed class NumberField : Field
    {
        public readonly long First, Last;
        public readonly bool IsAngle, IsInt;

        private readonly double min, max, step, perUnit;
        private readonly int width;

        /// <summary>Its range is wider than a double can count, so it goes as a sign and a magnitude.</summary>
        private readonly bool isHuge;

        /// <summary>Dividing by 100 gives 0.07, where multiplying by 0.01 gives 0.07000000000000001.</summary>
        private readonly bool divides;

        public NumberField(Value spec, string path) : base(spec, path)
        {
            IsAngle = spec["type"].AsText() == "angle";
            IsInt = spec["type"].AsText() == "int";
            if (IsAngle) Last = (1L << (int)Setting(spec, "bits", 1, 52)) - 1;
            else
            {
                min = Setting(spec, "min", double.MinValue, double.MaxValue);
                max = Setting(spec, "max", min, double.MaxValue);
                step = IsInt ? 1 : Setting(spec, "step", double.Epsilon, double.MaxValue);
                perUnit = 1 / step;
                divides = perUnit == Math.Floor(perUnit);
                var (first, last) = IsInt ? (min, max) : (Math.Ceiling(min * perUnit - 1e-6), Math.Floor(max * perUnit + 1e-6));
                if (!(first >= -Numbers.MaxSafe && first <= last && last <= Numbers.MaxSafe)) throw new WireException($"{path} has no steps, or too many");
                (First, Last) = ((long)first, (long)last);
            }
            isHuge = Last - First > Numbers.MaxSafe;
            width = isHuge ? 53 : Numbers.BitLength(Last - First);
        }

        protected override Value Zero => ValueOf(Math.Clamp(0, First, Last));

        /// <summary>The step of a value that the field holds.</summary>
        public long StepOf(in Value value)
        {
            if (IsInt) return value.AsLong();
            if (IsAngle) return (long)(value.AsDouble() / Numbers.Turn * (Last + 1) + 0.5);
            return (long)Numbers.Clamp(Numbers.Round(value.AsDouble() * perUnit), First, Last);
        }

        public Value ValueOf(long steps)
        {
            if (steps < First || steps > Last) throw new WireException("a value is out of range");
            return IsInt ? steps : IsAngle ? steps * Numbers.Turn / (Last + 1) : divides ? steps / perUnit : steps * step;
        }

        public override Value Read(ref BitReader source) =>
            ValueOf(isHuge ? (source.Flag() ? -1 : 1) * source.Bits(width) : First + source.Bits(width));

        public override Value ReadChanged(ref BitReader source, in Value old)
        {
            if (width < 8 || !source.Flag()) return Read(ref source);
            return ValueOf(StepOf(old) + (width > 12 ? source.Signed(3) : source.Bits(width - 3) - (1L << (width - 4))));
        }

        public override void Write(BitWriter writer, Value value)
        {
            var steps = StepOf(value);
            if (isHuge) writer.Flag(steps < 0);
            writer.Bits(isHuge ? Math.Abs(steps) : steps - First, width);
        }

        public override Value Accept(Value value)
        {
            var number = value.AsDouble();
            if (value.Kind != ValueKind.Number || double.IsNaN(number)) throw Refuse($"a number", value);
            if (IsAngle)
            {
                if (double.IsInfinity(number)) throw Refuse($"a finite number", value);
                return ValueOf((long)Numbers.Round(number % Numbers.Turn / Numbers.Turn * (Last + 1)) & Last);
            }
            if (IsInt && number != Math.Floor(number)) throw Refuse($"a whole number", value);
            // Arithmetic can overshoot a bound by a rounding error, which is no mistake of the caller's.
            var slack = IsInt ? 0 : step / 1000;
            if ((number < min - slack || number > max + slack) && !Clamps) throw Refuse($"from {min} to {max}", value);
            return ValueOf(StepOf(Numbers.Clamp(number, IsInt ? min : double.MinValue, IsInt ? max : double.MaxValue)));
        }
    }
}
