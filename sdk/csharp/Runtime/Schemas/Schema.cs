#nullable enable
using System;
using System.Linq;

namespace Shardless
{
    /// <summary>A schema made ready for use.</summary>
    internal sealed class Schema
    {
        public const string MainSpace = "world";

        public readonly Value Spec;
        public readonly KindSchema[] Kinds;
        public readonly KindSchema Avatar;
        public readonly RecordField Input;

        /// <summary>Each one's path is its name.</summary>
        public readonly RecordField[] Commands, Results, Events;

        public readonly double TickRate, TickMs;

        /// <summary>Those that hold a position in any space, which is what the wire has.</summary>
        public readonly Units Units;

        /// <summary>How many snapshots may be unacknowledged.</summary>
        public readonly int Window;

        public Schema(Value spec)
        {
            Spec = spec;
            TickRate = Field.Setting(spec["world"], "tickRate", 0.01, 1000);
            TickMs = 1000 / TickRate;
            Window = Math.Max(32, TicksIn(3000));
            Units = new Units(spec, null);
            var entities = spec["entities"].Fields.ToArray();
            Kinds = entities.Concat(spec["keyed"].Fields).Select((kind, i) => new KindSchema(kind.Name, i, kind.Value, i >= entities.Length)).ToArray();
            Avatar = FindKind(spec["avatar"].AsText()) ?? throw new WireException("its schema has no avatar");
            Input = new RecordField(spec["input"], "input");
            RecordField[] Payloads(string section) => spec[section].Fields.Select(each => new RecordField(each.Value, each.Name)).ToArray();
            (Commands, Results, Events) = (Payloads("commands"), Payloads("results"), Payloads("events"));
        }

        public static RecordField? Find(RecordField[] payloads, string name) => Array.Find(payloads, each => each.Path == name);

        public KindSchema? FindKind(string name) => Array.Find(Kinds, kind => kind.Name == name);

        public RecordField Command(string name) => Find(Commands, name) ?? throw new ArgumentException(
            $"the schema has no command {(Value)name}. It has: {(Commands.Length > 0 ? string.Join(", ", Commands.Select(each => each.Path)) : "none")}");

        /// <summary>The whole number of ticks, one or more, that is nearest to a duration.</summary>
        public int TicksIn(double ms) => Math.Max(1, (int)Numbers.Round(ms / TickMs));
    }
}
