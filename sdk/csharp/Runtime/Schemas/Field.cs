#nullable enable
using System;
using System.Globalization;

namespace Shardless
{
    /// <summary>A field's type: how its values are spelt, and which it can hold.</summary>
    internal abstract class Field
    {
        public readonly Value Spec;
        public readonly string Path;

        private Value? initial;

        protected Field(Value spec, string path) => (Spec, Path) = (spec, path);

        /// <summary>Its default, or else the value that is nearest to nothing.</summary>
        public Value Initial => initial ??= Spec.TryGet("default", out var given) ? Accept(given) : Zero;

        protected abstract Value Zero { get; }

        protected bool Clamps => Spec["clamp"].AsBool();

        public static Field Of(Value spec, string path) => spec["type"].AsText() switch
        {
            "bool" => new BoolField(spec, path),
            "int" or "float" or "angle" => new NumberField(spec, path),
            "enum" => new EnumField(spec, path),
            "string" => new TextField(spec, path),
            "entity" => new EntityField(spec, path),
            "list" => new ListField(spec, path),
            "struct" => new RecordField(spec["fields"], path, spec),
            "map" => new MapField(spec, path),
            _ => throw new WireException($"{path} has no type that this client knows"),
        };

        /// <summary>A number in a schema, which must be in this range.</summary>
        public static double Setting(Value spec, string name, double min, double max)
        {
            var value = spec[name];
            var fits = value.Kind == ValueKind.Number && value.AsDouble() >= min && value.AsDouble() <= max;
            return fits ? value.AsDouble() : throw new WireException($"its schema has a {name} of {value}");
        }

        public abstract Value Read(ref BitReader source);

        public virtual Value ReadChanged(ref BitReader source, in Value old) => Read(ref source);

        /// <summary>Writes a whole value, which has been accepted.</summary>
        public abstract void Write(BitWriter writer, Value value);

        /// <summary>The value as the field holds it. Throws an <see cref="ArgumentException"/> if it can't.</summary>
        public abstract Value Accept(Value value);

        /// <summary>A value of the world's field of the same name, as this one shows it.</summary>
        public virtual Value Fit(Value value) => value;

        /// <summary>Leaves out of a value what only another version of this field has.</summary>
        public virtual Value Strip(Field? other, Value value) => value;

        protected ArgumentException Refuse(FormattableString wanted, Value value)
        {
            var got = value.Kind switch
            {
                ValueKind.Text when value.AsText().Length > 40 => $"{(Value)value.AsText().Substring(0, 40)}…",
                ValueKind.List => $"a list of {value.RawItems.Length}",
                ValueKind.Record or ValueKind.Map => "an object",
                ValueKind.Number => value.AsDouble().ToString(CultureInfo.InvariantCulture),
                _ => value.ToString(),
            };
            return new ArgumentException($"{Path} must be {FormattableString.Invariant(wanted)}, but got {got}");
        }
    }
}
