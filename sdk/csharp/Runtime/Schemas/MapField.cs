#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Shardless
{
    /// <summary>Only entities have maps, so a client never sends one.</summary>
    internal sealed class MapField : Field
    {
        private readonly Field key, item;
        private readonly int maxSize;

        public MapField(Value spec, string path) : base(spec, path)
        {
            key = Of(spec["key"], $"a key of {path}");
            item = Of(spec["value"], $"{path}[]");
            maxSize = (int)Setting(spec, "maxSize", 0, int.MaxValue);
        }

        protected override Value Zero => Value.Holding(SortedMap.Empty);

        public override Value Read(ref BitReader source) => ReadEdits(ref source, SortedMap.Empty);

        public override Value ReadChanged(ref BitReader source, in Value old) => ReadEdits(ref source, source.Flag() ? old.RawMap : SortedMap.Empty);

        public override void Write(BitWriter writer, Value value) => throw Refuse($"left to the server", value);

        public override Value Accept(Value value) => throw Refuse($"left to the server", value);

        /// <summary>Fits only the entries that differ from an earlier value, given what was made of that.</summary>
        public Value Fit(Value value, Value earlier, Value made)
        {
            var edits = value.RawMap.ChangesSince(earlier.RawMap)
                .Where(edit => key.Fit(edit.Key).Equals(edit.Key))
                .Select(edit => (edit.Key, edit.Value.HasValue ? item.Fit(edit.Value.Value) : default(Value?)));
            return Value.Holding((earlier.IsNull ? SortedMap.Empty : made.RawMap).With(edits.ToList(), false));
        }

        private Value ReadEdits(ref BitReader source, SortedMap old)
        {
            var isIncomplete = source.Flag();
            var edits = new List<(Value Key, Value? Value)>();
            for (Value last = default; source.Flag();)
            {
                var each = last.IsNull ? key.Read(ref source) : key.ReadChanged(ref source, last);
                if (SortedMap.Compare(last, each) >= 0) throw new WireException("a map's keys are out of order");
                if (!old.TryGet(last = each, out var before)) edits.Add((each, item.Read(ref source)));
                else edits.Add((each, source.Flag() ? item.ReadChanged(ref source, before) : default(Value?)));
            }
            var map = old.With(edits, isIncomplete);
            // One that is on its way may hold new keys beside old ones that have yet to go.
            if (!isIncomplete) Numbers.AtMost(map.Count, maxSize);
            return Value.Holding(map);
        }
    }
}
