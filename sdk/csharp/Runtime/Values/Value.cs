#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Text;

namespace Shardless
{
    /// <summary>What a <see cref="Value"/> holds.</summary>
    public enum ValueKind { Null, Bool, Number, Text, List, Record, Map }

    /// <summary>
    /// Any field's value. It never changes. An enum is its choice's text, and an entity is its id or null.
    /// Read as another kind than its own, it gives zero, false or nothing.
    /// </summary>
    public readonly struct Value : IEquatable<Value>
    {
        private static readonly object NumberTag = new object();
        private static readonly object BoolTag = new object();

        private readonly double number;
        private readonly object? content;

        private Value(double number, object? content)
        {
            this.number = number;
            this.content = content;
        }

        public ValueKind Kind => content switch
        {
            null => ValueKind.Null,
            string _ => ValueKind.Text,
            Value[] _ => ValueKind.List,
            NamedValues _ => ValueKind.Record,
            SortedMap _ => ValueKind.Map,
            _ => content == BoolTag ? ValueKind.Bool : ValueKind.Number,
        };

        public bool IsNull => content == null;

        /// <summary>A list's items.</summary>
        public IReadOnlyList<Value> Items => Array.AsReadOnly(RawItems);

        /// <summary>A record's fields, in order.</summary>
        public IEnumerable<(string Name, Value Value)> Fields =>
            content is NamedValues record ? record.Names.Select((name, i) => (name, record.Values[i])) : Array.Empty<(string, Value)>();

        /// <summary>A map's entries, in order of key.</summary>
        public IReadOnlyDictionary<Value, Value> Entries => AsMap(key => key, key => key, value => value);

        internal Value[] RawItems => content as Value[] ?? Array.Empty<Value>();
        internal NamedValues? RawRecord => content as NamedValues;
        internal SortedMap RawMap => content as SortedMap ?? SortedMap.Empty;
        internal bool IsIncomplete => content is SortedMap { IsIncomplete: true };

        /// <summary>A record's field, or null if it has none of that name.</summary>
        public Value this[string name] => TryGet(name, out var value) ? value : default;

        public static implicit operator Value(bool value) => new Value(value ? 1 : 0, BoolTag);
        public static implicit operator Value(long value) => new Value(value, NumberTag);
        public static implicit operator Value(double value) => new Value(value, NumberTag);
        public static implicit operator Value(string? value) => new Value(0, value);

        public static Value Id(long? id) => id.HasValue ? id.Value : default(Value);

        /// <summary>One of an enum's choices. A number that is none of them stays a number, which no enum takes.</summary>
        public static Value Choice(string[] choices, int index) => index >= 0 && index < choices.Length ? choices[index] : (Value)index;

        public static Value List(params Value[] items) => Holding(items.ToArray());

        public static Value List<T>(IEnumerable<T>? items, Func<T, Value> convert) => items == null ? default : Holding(items.Select(convert).ToArray());

        public static Value Record(params (string Name, Value Value)[] fields) =>
            Holding(fields.Select(field => field.Name).ToArray(), fields.Select(field => field.Value).ToArray());

        public bool AsBool() => number != 0;
        public long AsLong() => (long)number;
        public double AsDouble() => number;
        public string AsText() => content as string ?? "";
        public long? AsId() => number > 0 ? (long)number : (long?)null;
        public int AsChoice(string[] choices) => Math.Max(0, Array.IndexOf(choices, content as string));

        public IReadOnlyList<T> AsList<T>(Func<Value, T> convert) => new ListView<T>(RawItems, convert);

        public OrderedMap<TKey, TValue> AsMap<TKey, TValue>(Func<Value, TKey> readKey, Func<TKey, Value> writeKey, Func<Value, TValue> readValue) =>
            new OrderedMap<TKey, TValue>(RawMap, readKey, writeKey, readValue);

        public bool TryGet(string name, out Value value)
        {
            var record = RawRecord;
            var index = record == null ? -1 : Array.IndexOf(record.Names, name);
            value = index < 0 ? default : record!.Values[index];
            return index >= 0;
        }

        /// <summary>A record like this one, with one field set.</summary>
        public Value With(string name, Value value) => TryGet(name, out _)
            ? MapFields((each, old) => each == name ? value : old)
            : Record(Fields.Append((name, value)).ToArray());

        public bool Equals(Value other)
        {
            if (IsIdentical(other)) return true;
            switch (content)
            {
                case string text:
                    return text == other.content as string;
                case Value[] items:
                    return other.content is Value[] otherItems && Same(items, otherItems);
                case SortedMap map:
                    return other.content is SortedMap otherMap && map.Count == otherMap.Count && !map.ChangesSince(otherMap).Any();
                case NamedValues record when record.Names.Length == other.RawRecord?.Names.Length:
                    if (record.Names == other.RawRecord.Names) return Same(record.Values, other.RawRecord.Values);
                    foreach (var (name, value) in Fields)
                    {
                        if (!other.TryGet(name, out var theirs) || !value.Equals(theirs)) return false;
                    }
                    return true;
                default:
                    return false;
            }
        }

        public override bool Equals(object? other) => other is Value value && Equals(value);

        public override int GetHashCode() => HashCode.Combine(Kind, number, content as string);

        /// <summary>As JSON, in which a map is a list of pairs.</summary>
        public override string ToString() => Encoding.UTF8.GetString(Json.Write(this));

        /// <summary>These take the arrays over.</summary>
        internal static Value Holding(Value[] items) => new Value(0, items);
        internal static Value Holding(string[] names, Value[] values) => new Value(0, new NamedValues(names, values));
        internal static Value Holding(SortedMap map) => new Value(0, map);

        internal static bool Same(Value[] a, Value[] b)
        {
            if (a.Length != b.Length) return false;
            for (var i = 0; i < a.Length; i++)
            {
                if (!a[i].Equals(b[i])) return false;
            }
            return true;
        }

        /// <summary>A quick test, which is false for some that are equal.</summary>
        internal bool IsIdentical(in Value other) => content == other.content && number == other.number;

        internal Value MapFields(Func<string, Value, Value> map) => Record(Fields.Select(field => (field.Name, map(field.Name, field.Value))).ToArray());

        internal Value Without(string name) => Record(Fields.Where(field => field.Name != name).ToArray());
    }

    internal sealed class NamedValues
    {
        public readonly string[] Names;
        public readonly Value[] Values;

        public NamedValues(string[] names, Value[] values) => (Names, Values) = (names, values);
    }
}
