#nullable enable
using System;
using System.Linq;
using System.Text;

namespace Shardless
{
    internal sealed class BoolField : Field
    {
        public BoolField(Value spec, string path) : base(spec, path) { }

        protected override Value Zero => false;

        public override Value Read(ref BitReader source) => source.Flag();

        public override void Write(BitWriter writer, Value value) => writer.Flag(value.AsBool());

        public override Value Accept(Value value) => value.Kind == ValueKind.Bool ? value : throw Refuse($"true or false", value);
    }

    internal sealed class EnumField : Field
    {
        private readonly string[] choices;

        public EnumField(Value spec, string path) : base(spec, path)
        {
            choices = spec["choices"].RawItems.Select(choice => choice.AsText()).ToArray();
            if (choices.Length == 0) throw new WireException($"{path} has no choices");
        }

        protected override Value Zero => choices[0];

        public override Value Read(ref BitReader source) => source.OneOf(choices);

        public override void Write(BitWriter writer, Value value) => writer.Index(value.AsChoice(choices), choices.Length);

        public override Value Accept(Value value) => Has(value) ? value : throw Refuse($"one of {Spec["choices"]}", value);

        public override Value Fit(Value value) => Has(value) ? value : Initial;

        private bool Has(Value value) => value.Kind == ValueKind.Text && Array.IndexOf(choices, value.AsText()) >= 0;
    }

    internal sealed class TextField : Field
    {
        private readonly int maxBytes;

        public TextField(Value spec, string path) : base(spec, path) => maxBytes = (int)Setting(spec, "maxBytes", 0, int.MaxValue);

        protected override Value Zero => "";

        public override Value Read(ref BitReader source) => source.Text(maxBytes);

        public override void Write(BitWriter writer, Value value) => writer.Text(value.AsText());

        public override Value Accept(Value value)
        {
            if (value.Kind != ValueKind.Text) throw Refuse($"a string", value);
            var utf8 = Encoding.UTF8.GetBytes(value.AsText());
            if (utf8.Length > maxBytes && !Clamps) throw Refuse($"at most {maxBytes} bytes of UTF-8", value);
            var length = Math.Min(utf8.Length, maxBytes);
            // A cut must not fall within a character.
            while (length < utf8.Length && (utf8[length] & 0xC0) == 0x80) length--;
            return Encoding.UTF8.GetString(utf8, 0, length);
        }
    }

    internal sealed class EntityField : Field
    {
        public EntityField(Value spec, string path) : base(spec, path) { }

        protected override Value Zero => default;

        public override Value Read(ref BitReader source)
        {
            var id = source.Wide();
            return id == 0 ? default(Value) : id;
        }

        public override void Write(BitWriter writer, Value value) => writer.Wide(value.AsLong());

        public override Value Accept(Value value)
        {
            var id = value.AsDouble();
            var isId = value.Kind == ValueKind.Number && id >= 1 && id <= Numbers.MaxSafe && id == Math.Floor(id);
            return isId || value.IsNull ? value : throw Refuse($"an entity's id or null", value);
        }
    }
}
