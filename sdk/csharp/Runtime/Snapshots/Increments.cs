#nullable enable
using System;
using System.Collections.Generic;

namespace Shardless
{
    /// <summary>Reads increments, and the coders that they need.</summary>
    internal static class Increments
    {
        private const int LevelBits = 6, TopLevel = (1 << LevelBits) - 1;
        private const int MaxGrain = 1 << 16;

        /// <summary>The order that says that changes come in runs.</summary>
        private const int Runs = 7;

        /// <summary>Those at the end of a complete delta.</summary>
        public static void ReadCoders(ref BitReader source, View view)
        {
            for (var i = 0; i < view.Count; i++) view.Rows[i].Levels = view.Rows[i].Coarseness = 0;
            for (var next = source.Golomb(0); next < view.Count; next += 1 + source.Golomb(0)) ReadCoder(ref source, ref view.Rows[next]);
        }

        /// <summary>Makes an empty view the one after the last. False if the increment does not follow that.</summary>
        public static bool Read(ref BitReader source, Schema schema, View last, View view, long probed, List<long> despawned)
        {
            var width = Math.Max(6, Numbers.BitLength(schema.Window));
            var low = (source.Bits(8) >> 1 & 63) + 64 * source.Bits(width - 6);
            var isUnusual = source.Flag();
            var tick = last.Header.Tick + 1 + (isUnusual ? source.Golomb(0) : 0);
            if ((tick & ((1L << width) - 1)) != low || tick <= probed) return false;

            ref var header = ref view.Header;
            header = last.Header;
            header.InputAck += header.InputStride * (tick - header.Tick);
            (header.BaselineTick, header.Tick) = (header.Tick, tick);
            last.Owned.AsSpan().CopyTo(view.Owned);
            var hasOffset = header.Offset.HasValue;
            if (isUnusual)
            {
                if (source.Flag()) (header.InputAck, header.InputStride) = (source.Wide(), (int)source.Bits(1));
                header.InputLead = (int)source.Bits(3);
                hasOffset = source.Flag();
                if (source.Flag()) schema.Avatar.Owned.ReadChangesInto(ref source, view.Owned);
            }
            header.Offset = hasOffset ? Deltas.ReadOffset(ref source, schema) : default(Vector?);
            view.CopyRows(last);
            ReadEdits(ref source, schema, view, despawned);
            return true;
        }

        private static void ReadEdits(ref BitReader source, Schema schema, View view, List<long> despawned)
        {
            for (var left = source.Count(0); left > 0; left--)
            {
                var place = (int)source.Index(view.Count);
                if (source.Flag()) despawned.Add(view.Rows[place].Id);
                view.RemoveAt(place);
            }
            for (var left = source.Count(0); left > 0; left--)
            {
                var place = (int)source.Index(view.Count + 1);
                Deltas.ReadEntity(ref source, schema, view.Header.Tick, Deltas.ReadId(ref source, view, place), view, place);
                ReadCoder(ref source, ref view.Rows[place]);
            }
            var order = (int)source.Bits(3);
            if (order < Runs)
            {
                for (var next = source.Rice(order); next < view.Count; next += 1 + source.Rice(order)) ReadChange(ref source, schema.Units, view, (int)next);
                return;
            }
            for (var next = 0; next < view.Count; next++)
            {
                for (var left = Numbers.AtMost(source.Rice(3), view.Count - next); left > 0; left--) ReadChange(ref source, schema.Units, view, next++);
            }
        }

        private static void ReadCoder(ref BitReader source, ref Row row)
        {
            if (!source.Flag()) return;
            row.Coarseness = (int)Numbers.AtMost(source.Golomb(0), MaxGrain - 1);
            for (var place = 0; place <= row.Kind.Smooth.Length; place++)
            {
                if (source.Flag()) row.Levels |= (int)source.Bits(LevelBits) << (LevelBits * place);
            }
        }

        private static void ReadChange(ref BitReader source, Units units, View view, int index)
        {
            ref var row = ref view.Rows[index];
            var values = view.ValuesAt(index);
            var isUsual = row.Levels != 0 && source.Flag();
            var changed = isUsual ? 0 : source.Bits(2);
            if ((changed & 1) != 0)
            {
                row.Track.ReadChange(ref source, view.Header.Tick, units);
                row.Levels = 0;
            }
            if ((changed & 2) != 0) row.Kind.Public.ReadChangesInto(ref source, values);
            if (changed != 0) return;

            var level = row.Levels & TopLevel;
            long x = 0, y = 0, z = 0;
            if (level >= 4 || source.Flag()) (x, y, z) = (source.Rice(level / 8), source.Rice(level / 8), units.IsElevated ? source.Rice(level / 8) : 0);
            if (x + y + z > 0) row.Track.Correct(view.Header.Tick, new Vector(Numbers.OfSize(x), Numbers.OfSize(y), Numbers.OfSize(z)), row.Coarseness + 1);
            Adapt(ref row, 0, units.IsElevated ? (x + y + z + 2) / 3 : (x + y + 1) / 2);
            if (isUsual) ReadDifferences(ref source, ref row, values);
            else ReadRecord(ref source, ref row, values);
        }

        private static void ReadDifferences(ref BitReader source, ref Row row, Span<Value> values)
        {
            var smooth = row.Kind.Smooth;
            for (var i = 0; i < smooth.Length; i++)
            {
                var level = LevelAt(row, i + 1);
                if (level == 0) continue;
                var size = source.Rice(level / 8);
                Adapt(ref row, i + 1, size);
                if (size == 0) continue;
                var (field, index) = smooth[i];
                var step = field.StepOf(values[index]) + Numbers.OfSize(size);
                values[index] = field.ValueOf(field.IsAngle ? step & field.Last : step);
            }
        }

        private static void ReadRecord(ref BitReader source, ref Row row, Span<Value> values)
        {
            var smooth = row.Kind.Smooth;
            Span<long> before = stackalloc long[KindSchema.MaxSmoothFields];
            for (var i = 0; i < smooth.Length; i++) before[i] = smooth[i].Field.StepOf(values[smooth[i].Index]);
            if (source.Flag()) row.Kind.Public.ReadChangesInto(ref source, values);
            for (var i = 0; i < smooth.Length; i++)
            {
                var (field, index) = smooth[i];
                var difference = field.StepOf(values[index]) - before[i];
                var half = (field.Last + 1) / 2;
                Adapt(ref row, i + 1, Numbers.SizeOf(field.IsAngle ? ((difference + half) & field.Last) - half : difference));
            }
        }

        private static int LevelAt(in Row row, int place) => (row.Levels >> (LevelBits * place)) & TopLevel;

        private static void Adapt(ref Row row, int place, long size)
        {
            var level = LevelAt(row, place);
            row.Levels += ((3 * level + Math.Min(TopLevel, 8 * Numbers.BitLength(size))) / 4 - level) << (LevelBits * place);
        }
    }
}
