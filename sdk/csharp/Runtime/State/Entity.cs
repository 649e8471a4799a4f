#nullable enable
using System;

namespace Shardless
{
    /// <summary>Something in the world. It changes in place, during <see cref="Client.Update"/>.</summary>
    public class Entity
    {
        internal KindSchema KindSchema = null!;

        /// <summary>One for each of its kind's fields. Those that this client is not shown are null.</summary>
        internal Value[] Slots = Array.Empty<Value>();
        internal Track CurrentTrack;

        /// <summary>Its turn to be told to the listeners has come.</summary>
        internal bool IsAnnounced;

        /// <summary>What the world last sent for each slot, and by which mapping.</summary>
        private Value[] sent = Array.Empty<Value>();
        private Mapping? mapping;

        protected internal Entity() { }

        /// <summary>0 for a keyed entity.</summary>
        public long Id { get; internal set; }

        /// <summary>Its kind's name in the schema.</summary>
        public string Kind => KindSchema.Name;

        /// <summary>One that has left stays where it was last seen, and one that is watched has no position.</summary>
        public double X { get; private set; }
        public double Y { get; private set; }

        /// <summary>0 in a world without elevation.</summary>
        public double Z { get; private set; }

        /// <summary>A field by its name in the schema. It is null if this client is not shown it.</summary>
        public Value this[string name] => Slots[KindSchema.All.Require(name)];

        public override string ToString() => $"{Kind} {Id}";

        internal void PutAt(in Point fine, Units units) => (X, Y, Z) = (units.X.FromFine(fine.X), units.Y.FromFine(fine.Y), units.Z.FromFine(fine.Z));

        /// <summary>After a patch, its fields keep their values by name.</summary>
        internal void Become(KindSchema kind)
        {
            if (kind == KindSchema) return;
            var slots = new Value[kind.All.Count];
            for (var i = 0; i < Slots.Length; i++)
            {
                var slot = kind.All.IndexOf(KindSchema.All.Names[i]);
                if (slot >= 0) slots[slot] = Slots[i];
            }
            (KindSchema, Slots) = (kind, slots);
        }

        /// <summary>Brings its fields up to what the world has sent, which for the avatar is in two parts.</summary>
        internal void TakeValues(Mapping by, ReadOnlySpan<Value> first, ReadOnlySpan<Value> second, ChangeLog? log)
        {
            var isRemapped = by != mapping;
            if (isRemapped)
            {
                Become(by.Kind);
                (mapping, sent) = (by, new Value[Slots.Length]);
                for (var slot = 0; slot < Slots.Length; slot++)
                {
                    if (by.Sources[slot] == Mapping.Hidden) Slots[slot] = default;
                    if (by.Sources[slot] == Mapping.Default) Show(slot, by.Kind.All.Fields[slot].Initial, log);
                }
            }
            var sources = by.Sources;
            for (var slot = 0; slot < sources.Length; slot++)
            {
                var source = sources[slot];
                if (source < 0) continue;
                ref readonly var value = ref source < first.Length ? ref first[source] : ref second[source - first.Length];
                if (value.IsIdentical(sent[slot]) && !isRemapped) continue;
                // A map that has not all arrived stays as it was.
                if (value.IsIncomplete)
                {
                    if (Slots[slot].IsNull) Show(slot, Value.Holding(SortedMap.Empty), log);
                    continue;
                }
                Show(slot, by.Fits ? Fit(slot, value) : value, log);
                sent[slot] = value;
            }
        }

        protected Value ReadSlot(int slot) => Slots[slot];

        private Value Fit(int slot, Value value)
        {
            var field = KindSchema.All.Fields[slot];
            return field is MapField map ? map.Fit(value, sent[slot], Slots[slot]) : field.Fit(value);
        }

        private void Show(int slot, in Value value, ChangeLog? log)
        {
            if (log != null && !value.Equals(Slots[slot])) log.Add(this, slot, Slots[slot]);
            Slots[slot] = value;
        }
    }

    /// <summary>An entity that has a key in place of an id and a position, such as a guild.</summary>
    public class KeyedEntity : Entity
    {
        protected internal KeyedEntity() { }

        public string Key { get; internal set; } = "";

        public override string ToString() => $"{Kind} {Key}";
    }
}
