#nullable enable
using System;
using System.Collections.Generic;

namespace Shardless
{
    /// <summary>Reads the parts of a delta.</summary>
    internal static class Deltas
    {
        public static Header ReadHeader(ref BitReader source, long latestTick, long latestInput)
        {
            source.Flag();
            var header = new Header { IsPartial = source.Flag() };
            var age = source.Bits(5);
            if (age > 0) header.Tick = Unwrap(ref source, 14, latestTick + 8192);
            else (header.Tick, age) = (source.Wide(), source.Wide());
            header.BaselineTick = age == 0 ? Header.NoTick : header.Tick - age;
            header.InputAck = Unwrap(ref source, 8, latestInput + 32);
            header.InputLead = (int)source.Bits(3);
            return header;
        }

        public static Vector ReadOffset(ref BitReader source, Schema schema) => Vector.Read(ref source, 7, schema.Units);

        /// <summary>Fills an empty view with the new state of each id that is edited.</summary>
        public static void ReadEdits(ref BitReader source, Schema schema, long tick, View baseline, View edits, List<long> despawned)
        {
            var count = source.Count(3);
            var order = Math.Max(0, Numbers.BitLength(baseline.Count / Math.Max(count, 1)) - 1);
            var (next, entered) = (0, 0L);
            for (; count > 0; count--)
            {
                next = (int)Numbers.AtMost(next + source.Rice(order), baseline.Count);
                var changed = source.Bits(2);
                if (changed == 0 && !source.Flag())
                {
                    entered = ReadId(ref source, baseline, next, entered);
                    ReadEntity(ref source, schema, tick, entered, edits, edits.Count);
                    continue;
                }
                var id = baseline.Rows[Numbers.AtMost(next, baseline.Count - 1)].Id;
                if (changed == 0)
                {
                    edits.Insert(edits.Count, new Row { Id = id });
                    if (source.Flag()) despawned.Add(id);
                }
                else
                {
                    edits.Append(baseline, next);
                    ref var row = ref edits.Rows[edits.Count - 1];
                    if ((changed & 1) != 0) row.Track.ReadChange(ref source, tick, schema.Units);
                    if ((changed & 2) != 0) row.Kind.Public.ReadChangesInto(ref source, edits.ValuesAt(edits.Count - 1));
                }
                next++;
            }
            for (var (left, id) = (source.Count(0), 0L); left > 0; left--) despawned.Add(id += source.Wide());
        }

        /// <summary>The id of an entity that enters a view at this place, and is above some other id.</summary>
        public static long ReadId(ref BitReader source, View view, int place, long above = 0)
        {
            var below = Math.Max(above, place > 0 ? view.Rows[place - 1].Id : 0);
            return Numbers.AtMost(below + 1 + (place < view.Count ? source.Index(view.Rows[place].Id - below - 1) : source.Wide()), Numbers.MaxSafe);
        }

        public static void ReadEntity(ref BitReader source, Schema schema, long tick, long id, View view, int place)
        {
            var kind = source.OneOf(schema.Kinds);
            var row = new Row { Id = id, Kind = kind, Length = kind.Public.Count, Track = Track.Read(ref source, tick, schema.Units) };
            kind.Public.ReadInto(ref source, view.Insert(place, row));
        }

        private static long Unwrap(ref BitReader source, int bits, long limit) => limit - ((limit - source.Bits(bits)) & ((1L << bits) - 1));
    }
}
