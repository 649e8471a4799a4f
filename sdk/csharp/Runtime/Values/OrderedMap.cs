#nullable enable
using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;

namespace Shardless
{
    /// <summary>A map field as it was when it was read. It is in order of key, and an enum's keys are in that of their text.</summary>
    public sealed class OrderedMap<TKey, TValue> : IReadOnlyDictionary<TKey, TValue>
    {
        private readonly SortedMap map;
        private readonly Func<Value, TKey> readKey;
        private readonly Func<TKey, Value> writeKey;
        private readonly Func<Value, TValue> readValue;

        internal OrderedMap(SortedMap map, Func<Value, TKey> readKey, Func<TKey, Value> writeKey, Func<Value, TValue> readValue) =>
            (this.map, this.readKey, this.writeKey, this.readValue) = (map, readKey, writeKey, readValue);

        public int Count => map.Count;
        public IEnumerable<TKey> Keys => map.From(default).Select(entry => readKey(entry.Key));
        public IEnumerable<TValue> Values => map.From(default).Select(entry => readValue(entry.Value));

        public TValue this[TKey key] => TryGetValue(key, out var value) ? value : throw new KeyNotFoundException($"The map has no key {key}.");

        public bool ContainsKey(TKey key) => map.TryGet(writeKey(key), out _);

        public bool TryGetValue(TKey key, out TValue value)
        {
            var found = map.TryGet(writeKey(key), out var held);
            value = found ? readValue(held) : default!;
            return found;
        }

        /// <summary>The entries from that key on, or from the first after it.</summary>
        public IEnumerable<KeyValuePair<TKey, TValue>> From(TKey key) => map.From(writeKey(key)).Select(Read);

        public IEnumerator<KeyValuePair<TKey, TValue>> GetEnumerator() => map.From(default).Select(Read).GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

        private KeyValuePair<TKey, TValue> Read(SortedMap.Entry entry) => new KeyValuePair<TKey, TValue>(readKey(entry.Key), readValue(entry.Value));
    }
}
