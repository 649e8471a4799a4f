#nullable enable
using System;
using System.Linq;

namespace Shardless
{
    /// <summary>Fields in a fixed order: a struct, a payload, the input, or some of a kind's.</summary>
    internal sealed class RecordField : Field
    {
        public readonly string[] Names;
        public readonly Field[] Fields;

        public RecordField(Value fields, string path, Value spec = default) : base(spec, path)
        {
            Names = fields.Fields.Select(field => field.Name).ToArray();
            Fields = fields.Fields.Select(field => Of(field.Value, $"{path}.{field.Name}")).ToArray();
        }

        public int Count => Names.Length;

        protected override Value Zero => Value.Holding(Names, Fields.Select(field => field.Initial).ToArray());

        public int IndexOf(string name) => Array.IndexOf(Names, name);

        /// <summary>The same for a name that the game gives.</summary>
        public int Require(string name)
        {
            var index = IndexOf(name);
            if (index >= 0) return index;
            throw new ArgumentException($"{Path} has no field {(Value)name}. Its fields are: {(Count > 0 ? string.Join(", ", Names) : "none")}");
        }

        public void ReadInto(ref BitReader source, Span<Value> values)
        {
            for (var i = 0; i < Fields.Length; i++) values[i] = Fields[i].Read(ref source);
        }

        public void ReadChangesInto(ref BitReader source, Span<Value> values)
        {
            for (var i = source.Golomb(0); i < Fields.Length; i += 1 + source.Golomb(0))
            {
                values[(int)i] = Fields[i].ReadChanged(ref source, values[(int)i]);
                if (i == Fields.Length - 1 || !source.Flag()) return;
            }
        }

        public void WriteAll(BitWriter writer, Value[] values)
        {
            for (var i = 0; i < Fields.Length; i++) Fields[i].Write(writer, values[i]);
        }

        public override Value Read(ref BitReader source)
        {
            var values = new Value[Count];
            ReadInto(ref source, values);
            return Value.Holding(Names, values);
        }

        public override Value ReadChanged(ref BitReader source, in Value old)
        {
            var values = old.RawRecord!.Values.ToArray();
            ReadChangesInto(ref source, values);
            return Value.Holding(Names, values);
        }

        public override void Write(BitWriter writer, Value value) => WriteAll(writer, value.RawRecord!.Values);

        /// <summary>Only fields with a default may be left out.</summary>
        public override Value Accept(Value value)
        {
            if (value.Kind != ValueKind.Record) throw Refuse($"an object", value);
            foreach (var (name, _) in value.Fields) Require(name);
            return Each((field, name) => value.TryGet(name, out var given) || field.Spec.TryGet("default", out given)
                ? field.Accept(given)
                : throw new ArgumentException($"{field.Path} is not set, and has no default"));
        }

        public override Value Fit(Value value) => Each((field, name) => value.TryGet(name, out var given) ? field.Fit(given) : field.Initial);

        public override Value Strip(Field? other, Value value)
        {
            if (!(other is RecordField record) || value.Kind != ValueKind.Record) return value;
            var kept = value.Fields.Where(field => IndexOf(field.Name) >= 0 || record.IndexOf(field.Name) < 0);
            return Value.Record(kept.ToArray()).MapFields((name, each) => Find(name)?.Strip(record.Find(name), each) ?? each);
        }

        /// <summary>Another record's values as this one takes them. One that does not fit becomes the default.</summary>
        public Value[] Convert(RecordField from, Value[] values) => Each((field, name) =>
        {
            var index = from.IndexOf(name);
            try
            {
                return index < 0 ? field.Initial : field.Accept(field.Fit(values[index]));
            }
            catch (ArgumentException)
            {
                return field.Initial;
            }
        }).RawRecord!.Values;

        private Field? Find(string name) => IndexOf(name) < 0 ? null : Fields[IndexOf(name)];

        private Value Each(Func<Field, string, Value> make) => Value.Holding(Names, Fields.Select((field, i) => make(field, Names[i])).ToArray());
    }
}
