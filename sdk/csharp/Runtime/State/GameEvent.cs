#nullable enable
using System;

namespace Shardless
{
    /// <summary>The entity that emitted an event.</summary>
    public readonly struct Sender
    {
        private Sender(long id, string? kind, string? key) => (Id, Kind, Key) = (id, kind, key);

        /// <summary>0 for a keyed entity.</summary>
        public long Id { get; }

        /// <summary>Both are null unless it is a keyed entity.</summary>
        public string? Kind { get; }
        public string? Key { get; }

        public override string ToString() => Key == null ? $"{Id}" : $"{Kind} {Key}";

        internal static Sender Read(ref BitReader source, Schema schema)
        {
            var id = source.Wide();
            if (id > 0 || schema.Spec["keyed"].IsNull) return new Sender(id, null, null);
            return new Sender(0, source.OneOf(schema.Kinds).Name, Json.Parse(source.Text()).AsText());
        }
    }

    /// <summary>Raises the game's events. The generated subclass has a typed event for each.</summary>
    public class EventSource
    {
        private Callbacks? caller;

        /// <summary>Any event, with its name in the schema and its payload.</summary>
        public event Action<string, Value, Sender>? Received;

        internal void Tell(GameEvent told, Callbacks callbacks)
        {
            caller = callbacks;
            callbacks.Call(Received, told.Name, told.Payload, told.From);
            RaiseTyped(told.Name, told.Payload, told.From);
        }

        protected void RaiseEach<T>(Action<T, Sender>? listeners, T payload, Sender from) => caller!.Call(listeners, payload, from);

        protected virtual void RaiseTyped(string name, Value payload, Sender from) { }
    }

    internal sealed class GameEvent
    {
        /// <summary>It rises with each event for this client alone, and separately with each for everyone. 0 for a nearby one.</summary>
        public long Number;
        public bool IsForEveryone;
        public Sender From;
        public string Name = "";
        public Value Payload;

        /// <summary>A tick whose snapshot shows the state that it came with.</summary>
        public long? Tick;

        public static GameEvent Read(ReadOnlySpan<byte> message, Schema schema)
        {
            var source = new BitReader(message);
            if (source.Bits(8) != ToClient.Event) throw new WireException("a message is no event");
            var read = new GameEvent { Number = source.Wide(), IsForEveryone = source.Flag(), From = Sender.Read(ref source, schema) };
            var type = source.OneOf(schema.Events);
            (read.Name, read.Payload) = (type.Path, type.Read(ref source));
            if (source.Rest.Length > 0) read.Tick = new BitReader(source.Rest).Wide();
            return read;
        }
    }
}
