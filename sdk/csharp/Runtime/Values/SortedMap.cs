#nullable enable
using System;
using System.Collections.Generic;

namespace Shardless
{
    /// <summary>Entries in order of key, in chunks. An edited map shares with the old one every chunk that has no edit.</summary>
    internal sealed class SortedMap
    {
        public static readonly SortedMap Empty = new SortedMap(Array.Empty<Entry[]>(), false);

        private const int ChunkSize = 64;

        public readonly int Count;

        /// <summary>It is a step towards one that is too large for a snapshot.</summary>
        public readonly bool IsIncomplete;

        private readonly Entry[][] chunks;

        private SortedMap(Entry[][] chunks, bool isIncomplete)
        {
            (this.chunks, IsIncomplete) = (chunks, isIncomplete);
            foreach (var chunk in chunks) Count += chunk.Length;
        }

        /// <summary>Null comes first, then numbers, then text by its code points.</summary>
        public static int Compare(Value a, Value b)
        {
            if (a.Kind != b.Kind) return a.Kind < b.Kind ? -1 : 1;
            if (a.Kind != ValueKind.Text) return a.AsDouble().CompareTo(b.AsDouble());
            var (first, second) = (a.AsText(), b.AsText());
            static int Rank(char unit) => char.IsSurrogate(unit) ? unit + 0x10000 : unit;
            for (var i = 0; i < first.Length && i < second.Length; i++)
            {
                if (first[i] != second[i]) return Rank(first[i]) - Rank(second[i]);
            }
            return first.Length - second.Length;
        }

        public bool TryGet(Value key, out Value value)
        {
            var (chunk, index) = Seek(key);
            var found = chunk < chunks.Length && Compare(chunks[chunk][index].Key, key) == 0;
            value = found ? chunks[chunk][index].Value : default;
            return found;
        }

        public IEnumerable<Entry> From(Value key)
        {
            for (var (chunk, index) = Seek(key); chunk < chunks.Length; Step(ref chunk, ref index)) yield return chunks[chunk][index];
        }

        /// <summary>The edits are in order of key, and a null deletes.</summary>
        public SortedMap With(IReadOnlyList<(Value Key, Value? Value)> edits, bool isIncomplete)
        {
            var made = new List<Entry[]>(chunks.Length + 1);
            var run = new List<Entry>();
            var next = 0;
            void TakeEdit()
            {
                var (key, value) = edits[next++];
                if (value.HasValue) run.Add(new Entry(key, value.Value));
            }
            void EndRun()
            {
                for (var at = 0; at < run.Count;)
                {
                    var size = run.Count - at < 2 * ChunkSize ? run.Count - at : ChunkSize;
                    made.Add(run.GetRange(at, size).ToArray());
                    at += size;
                }
                run.Clear();
            }
            foreach (var chunk in chunks)
            {
                var isEdited = next < edits.Count && (chunk == chunks[chunks.Length - 1] || Compare(edits[next].Key, chunk[chunk.Length - 1].Key) <= 0);
                // What is left of a chunk that has shrunk joins the next.
                if (!isEdited && (run.Count == 0 || run.Count >= ChunkSize / 2))
                {
                    EndRun();
                    made.Add(chunk);
                    continue;
                }
                foreach (var entry in chunk)
                {
                    while (next < edits.Count && Compare(edits[next].Key, entry.Key) < 0) TakeEdit();
                    if (next < edits.Count && Compare(edits[next].Key, entry.Key) == 0) TakeEdit();
                    else run.Add(entry);
                }
            }
            while (next < edits.Count) TakeEdit();
            EndRun();
            return new SortedMap(made.ToArray(), isIncomplete);
        }

        /// <summary>The edits that lead from an older map to this one.</summary>
        public IEnumerable<(Value Key, Value? Value)> ChangesSince(SortedMap old)
        {
            int chunk = 0, index = 0, oldChunk = 0, oldIndex = 0;
            while (chunk < chunks.Length || oldChunk < old.chunks.Length)
            {
                var ours = chunk < chunks.Length ? chunks[chunk] : null;
                var theirs = oldChunk < old.chunks.Length ? old.chunks[oldChunk] : null;
                if (ours == theirs && index == oldIndex)
                {
                    (chunk, index, oldChunk, oldIndex) = (chunk + 1, 0, oldChunk + 1, 0);
                    continue;
                }
                var order = ours == null ? 1 : theirs == null ? -1 : Compare(ours[index].Key, theirs[oldIndex].Key);
                if (order > 0) yield return (theirs![oldIndex].Key, default(Value?));
                else if (order < 0 || !ours![index].Value.Equals(theirs![oldIndex].Value)) yield return (ours![index].Key, ours[index].Value);
                if (order <= 0) Step(ref chunk, ref index);
                if (order >= 0) old.Step(ref oldChunk, ref oldIndex);
            }
        }

        private void Step(ref int chunk, ref int index)
        {
            if (++index == chunks[chunk].Length) (chunk, index) = (chunk + 1, 0);
        }

        /// <summary>Where the first entry is whose key is not below this one.</summary>
        private (int Chunk, int Index) Seek(Value key)
        {
            int chunk = 0, index = 0;
            for (var high = chunks.Length; chunk < high;)
            {
                var middle = (chunk + high) / 2;
                if (Compare(chunks[middle][chunks[middle].Length - 1].Key, key) < 0) chunk = middle + 1;
                else high = middle;
            }
            for (var high = chunk < chunks.Length ? chunks[chunk].Length : 0; index < high;)
            {
                var middle = (index + high) / 2;
                if (Compare(chunks[chunk][middle].Key, key) < 0) index = middle + 1;
                else high = middle;
            }
            return (chunk, index);
        }

        public readonly struct Entry
        {
            public readonly Value Key;
            public readonly Value Value;

            public Entry(Value key, Value value) => (Key, Value) = (key, value);
        }
    }
}
