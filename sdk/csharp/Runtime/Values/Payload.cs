#nullable enable

namespace Shardless
{
    /// <summary>The base of the generated commands, results, events, params and structs.</summary>
    public abstract class Payload
    {
        private Value fields;

        protected Payload(Value fields) => this.fields = fields;

        /// <summary>A record of the fields that have been set.</summary>
        public Value ToValue() => fields;

        public override bool Equals(object? other) => other is Payload payload && fields.Equals(payload.fields);

        public override int GetHashCode() => fields.GetHashCode();

        public override string ToString() => fields.ToString();

        protected Value ReadField(string name) => fields[name];

        protected void WriteField(string name, Value value) => fields = fields.With(name, value);
    }
}
