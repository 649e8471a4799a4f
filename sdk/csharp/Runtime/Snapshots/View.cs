#nullable enable
using System;

namespace Shardless
{
    internal struct Row
    {
        public long Id;

        /// <summary>Null in an edit that takes the entity away.</summary>
        public KindSchema Kind;
        public Track Track;

        /// <summary>Where its values are among its view's.</summary>
        public int Start, Length;

        /// <summary>Its coder: six bits of level for the position and for each smooth field, and the grain less one.</summary>
        public int Levels, Coarseness;
    }

    /// <summary>What a snapshot says beside its entities.</summary>
    internal struct Header
    {
        public const long NoTick = -1;

        public long Tick, BaselineTick, InputAck;
        public int InputLead, InputStride;
        public bool IsPartial;

        /// <summary>It leaves out the emitter of an event.</summary>
        public bool IsBehind;

        /// <summary>From the avatar's track to its exact position, in fine units.</summary>
        public Vector? Offset;
    }

    /// <summary>The entities at one tick, in order of id. It is flat and comes from a pool, so that making one allocates nothing.</summary>
    internal sealed class View
    {
        public Header Header;
        public Row[] Rows = Array.Empty<Row>();
        public int Count;

        /// <summary>The avatar's owned fields.</summary>
        public readonly Value[] Owned;

        private readonly ViewPool pool;
        private Value[] cells = Array.Empty<Value>();
        private int used;
        private bool hasHoles;

        public View(ViewPool pool, int ownedCount) => (this.pool, Owned) = (pool, new Value[ownedCount]);

        public Span<Value> ValuesAt(int index) => cells.AsSpan(Rows[index].Start, Rows[index].Length);

        public void Clear() => (Count, used, hasHoles) = (0, 0, false);

        /// <summary>Makes room for an entity, and returns where its values go.</summary>
        public Span<Value> Insert(int index, Row row)
        {
            if (Count == Rows.Length || used + row.Length > cells.Length) pool.Grow(Count + 1, used + row.Length);
            if (index < Count) Array.Copy(Rows, index, Rows, index + 1, Count - index);
            row.Start = used;
            Rows[index] = row;
            (Count, used) = (Count + 1, used + row.Length);
            return ValuesAt(index);
        }

        public void Append(View from, int index)
        {
            var values = Insert(Count, from.Rows[index]);
            from.ValuesAt(index).CopyTo(values);
        }

        public void RemoveAt(int index)
        {
            Array.Copy(Rows, index + 1, Rows, index, --Count - index);
            hasHoles = true;
        }

        /// <summary>This one is empty, and of the same pool.</summary>
        public void CopyRows(View from)
        {
            if (from.hasHoles)
            {
                for (var i = 0; i < from.Count; i++) Append(from, i);
                return;
            }
            Array.Copy(from.Rows, Rows, Count = from.Count);
            Array.Copy(from.cells, cells, used = from.used);
        }

        /// <summary>This one is empty, and becomes another with some edits.</summary>
        public void Merge(View from, View edits)
        {
            var next = 0;
            for (var i = 0; i < edits.Count; i++)
            {
                while (next < from.Count && from.Rows[next].Id < edits.Rows[i].Id) Append(from, next++);
                if (next < from.Count && from.Rows[next].Id == edits.Rows[i].Id) next++;
                if (edits.Rows[i].Kind != null) Append(edits, i);
            }
            while (next < from.Count) Append(from, next++);
        }

        /// <summary>-1 if it is not there.</summary>
        public int IndexOf(long id)
        {
            var low = 0;
            for (var high = Count; low < high;)
            {
                var middle = (low + high) / 2;
                if (Rows[middle].Id < id) low = middle + 1;
                else high = middle;
            }
            return low < Count && Rows[low].Id == id ? low : -1;
        }

        public void Reserve(int rowCount, int cellCount)
        {
            if (Rows.Length < rowCount) Array.Resize(ref Rows, rowCount);
            if (cells.Length < cellCount) Array.Resize(ref cells, cellCount);
        }
    }
}
