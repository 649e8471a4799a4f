#nullable enable
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;

namespace Shardless
{
    /// <summary>What the avatar watches, at any distance. It outlives connections.</summary>
    public sealed class WatchedEntities : EntitySet
    {
        private const int MaxMessageBytes = 1 << 28;

        private static readonly LeaveReason[] Reasons = { LeaveReason.Unwatched, LeaveReason.Refused, LeaveReason.Offline, LeaveReason.Despawned };

        private readonly Binding binding;
        private readonly EventQueue events;
        private readonly ChangeLog log = new ChangeLog();
        private readonly List<Entry> entries = new List<Entry>();
        private readonly Dictionary<long, Entry> byHandle = new Dictionary<long, Entry>();

        /// <summary>By handle: a large message that is arriving.</summary>
        private readonly Dictionary<long, MemoryStream> parts = new Dictionary<long, MemoryStream>();

        internal WatchedEntities(Binding binding, EventQueue events, Callbacks callbacks) : base(callbacks) => (this.binding, this.events) = (binding, events);

        public event Action<Entity, Changes>? Changed;

        private enum Operation { Enter, Change, Leave, Event, Part, RollCall, Absent }

        public override Entity? Get(long? id) => id > 0 ? Members.Find(entity => entity.Id == id) : null;

        /// <summary>A keyed entity of a generated kind, or null.</summary>
        public T? Get<T>(string key) where T : KeyedEntity => Members.OfType<T>().FirstOrDefault(entity => entity.Key == key);

        public KeyedEntity? Get(string kind, string key) => Members.OfType<KeyedEntity>().FirstOrDefault(entity => entity.Kind == kind && entity.Key == key);

        /// <summary>The avatar that is watched by its player's id, or null.</summary>
        public Entity? GetPlayer(string player) => entries.Find(entry => entry.Player != "" && entry.Player == player)?.Entity;

        internal void Reconnected()
        {
            foreach (var entry in entries) entry.Handle = 0;
            byHandle.Clear();
            parts.Clear();
        }

        /// <summary>The world has been started afresh.</summary>
        internal void Forget()
        {
            foreach (var entry in entries.ToArray()) Leave(entry, LeaveReason.Unwatched);
        }

        internal void Receive(ReadOnlySpan<byte> message, bool isJoined = false)
        {
            var source = new BitReader(message, 8);
            var (handle, operation) = (source.Wide(), (Operation)source.Bits(3));
            if (operation == Operation.Enter) Enter(ref source, handle);
            else if (operation >= Operation.RollCall) DropStale(ref source, operation == Operation.Absent);
            else if (operation == Operation.Part) TakePart(ref source, handle, isJoined);
            // It has left before all of its enter had come.
            else if (!byHandle.TryGetValue(handle, out var entry)) parts.Remove(handle);
            else if (operation == Operation.Leave) Leave(entry, source.OneOf(Reasons));
            else if (operation == Operation.Change)
            {
                entry.Kind.Watched.ReadChangesInto(ref source, entry.Values);
                Update(entry);
            }
            else
            {
                var stamp = source.Wide();
                if (stamp <= entry.Stamp) return;
                entry.Stamp = stamp;
                events.Receive(source.Rest);
            }
        }

        private void Enter(ref BitReader source, long handle)
        {
            var (identity, kind) = (Sender.Read(ref source, binding.Wire), source.OneOf(binding.Wire.Kinds));
            var (player, stamp, values) = (source.Text(), source.Wide(), new Value[kind.Watched.Count]);
            kind.Watched.ReadInto(ref source, values);
            if (!(binding.Watched[kind.Index] is { } mapping)) return;
            var name = identity.Key == null ? identity.Id : Value.List(identity.Kind, identity.Key);
            var known = entries.Find(each => each.Name.Equals(name));
            if (known != null && known.Entity.Kind != kind.Name)
            {
                Leave(known, LeaveReason.Despawned);
                known = null;
            }
            var entry = known ?? new Entry { Name = name, Stamp = stamp, Entity = binding.MakeEntity(mapping.Kind, identity.Id) };
            byHandle.Remove(entry.Handle);
            (entry.Handle, entry.Kind, entry.Player, entry.Values) = (handle, kind, player, values);
            byHandle[handle] = entry;
            if (known != null)
            {
                Update(entry);
                return;
            }
            if (entry.Entity is KeyedEntity keyed) keyed.Key = identity.Key ?? "";
            entry.Entity.TakeValues(mapping, values, default, null);
            entries.Add(entry);
            Members.Add(entry.Entity);
            TellEnter(entry.Entity);
        }

        private void Update(Entry entry)
        {
            entry.Entity.TakeValues(binding.Watched[entry.Kind.Index]!, entry.Values, default, log);
            log.Tell(Callbacks, Changed);
        }

        private void Leave(Entry entry, LeaveReason reason)
        {
            entries.Remove(entry);
            Members.Remove(entry.Entity);
            byHandle.Remove(entry.Handle);
            parts.Remove(entry.Handle);
            TellLeave(entry.Entity, reason);
        }

        /// <summary>A refused watcher is not told whether the target is there, so the reason is the likelier one.</summary>
        private void DropStale(ref BitReader source, bool areAbsent)
        {
            var names = new List<Value>();
            for (var left = source.Count(3); left > 0; left--) names.Add(Json.Parse(source.Text()));
            foreach (var entry in entries.ToArray())
            {
                if (entry.Handle > 0 || names.Contains(entry.Player != "" ? entry.Player : entry.Name) != areAbsent) continue;
                Leave(entry, !areAbsent ? LeaveReason.Unwatched : entry.Kind.Name == binding.Wire.Avatar.Name ? LeaveReason.Offline : LeaveReason.Refused);
            }
        }

        private void TakePart(ref BitReader source, long handle, bool isJoined)
        {
            if (isJoined) throw new WireException("a part holds another");
            var left = source.Wide();
            if (!parts.TryGetValue(handle, out var whole)) parts[handle] = whole = new MemoryStream();
            Numbers.AtMost(whole.Length + source.Rest.Length + left, MaxMessageBytes);
            whole.Write(source.Rest);
            if (left == 0 && parts.Remove(handle)) Receive(whole.ToArray(), true);
        }

        private sealed class Entry
        {
            public Entity Entity = null!;

            /// <summary>Its id, or its kind and key.</summary>
            public Value Name;

            /// <summary>The player by which it is watched, or empty.</summary>
            public string Player = "";

            /// <summary>What this connection calls it. 0 if it is known only from an earlier one.</summary>
            public long Handle;

            /// <summary>Only events with a later one are passed on.</summary>
            public long Stamp;

            /// <summary>As the world has them.</summary>
            public KindSchema Kind = null!;
            public Value[] Values = null!;
        }
    }
}
