#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Shardless
{
    /// <summary>The fields of an entity that have changed, by their names in the schema. It is good only during the listener.</summary>
    public readonly struct Changes
    {
        private readonly ChangeLog log;
        private readonly int start;

        internal Changes(ChangeLog log, int start, int count) => (this.log, this.start, Count) = (log, start, count);

        public int Count { get; }

        public string this[int index]
        {
            get
            {
                if (index < 0 || index >= Count) throw new ArgumentOutOfRangeException(nameof(index));
                var (entity, slot, _) = log.Entries[start + index];
                return entity.KindSchema.All.Names[slot];
            }
        }

        public bool Has(string field) => IndexOf(field) >= 0;

        /// <summary>The keys of a map field that were set or deleted, in order.</summary>
        public IReadOnlyList<Value> KeysOf(string field)
        {
            var index = IndexOf(field);
            if (index < 0) return Array.Empty<Value>();
            var (entity, slot, old) = log.Entries[start + index];
            return entity.Slots[slot].RawMap.ChangesSince(old.RawMap).Select(edit => edit.Key).ToList();
        }

        private int IndexOf(string field)
        {
            for (var i = 0; i < Count; i++)
            {
                if (this[i] == field) return i;
            }
            return -1;
        }
    }

    /// <summary>Keeps the changes of a tick until the listeners are told. Those of one entity are together.</summary>
    internal sealed class ChangeLog
    {
        public readonly List<(Entity Entity, int Slot, Value Old)> Entries = new List<(Entity, int, Value)>();

        public void Add(Entity entity, int slot, in Value old) => Entries.Add((entity, slot, old));

        public void Tell(Callbacks callbacks, Action<Entity, Changes>? listener)
        {
            for (int start = 0, end = 0; listener != null && start < Entries.Count; start = end)
            {
                var entity = Entries[start].Entity;
                while (end < Entries.Count && Entries[end].Entity == entity) end++;
                callbacks.Call(listener, entity, new Changes(this, start, end - start));
            }
            Entries.Clear();
        }
    }
}
