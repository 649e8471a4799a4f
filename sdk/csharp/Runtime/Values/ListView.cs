#nullable enable
using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;

namespace Shardless
{
    internal sealed class ListView<T> : IReadOnlyList<T>
    {
        private readonly Value[] items;
        private readonly Func<Value, T> convert;

        public ListView(Value[] items, Func<Value, T> convert) => (this.items, this.convert) = (items, convert);

        public int Count => items.Length;

        public T this[int index] => convert(items[index]);

        public IEnumerator<T> GetEnumerator() => items.Select(convert).GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();
    }
}
