#nullable enable
using System;
using System.Collections.Generic;

namespace Shardless
{
    /// <summary>Passes the game's events on, once each, and only when the state has caught up with them.</summary>
    internal sealed class EventQueue
    {
        /// <summary>For this many snapshots after a change of gateway, an event for everyone may be one that the last also sent.</summary>
        private const int OverlapSnapshots = 20;

        /// <summary>An event waits no longer for its emitter than this, once snapshots have reached its tick.</summary>
        private const double EmitterWaitMs = 2000;

        private readonly Binding binding;
        private readonly Action<GameEvent, long> pass;
        private readonly List<GameEvent> held = new List<GameEvent>();

        /// <summary>Snapshots shown on the present connection.</summary>
        private long shown;

        /// <summary>The latest snapshot, and the latest that held every emitter.</summary>
        private long tick = -1, wholeTick = -1;

        /// <summary>Events are held from an earlier connection, whose emitters this gateway does not know to send first.</summary>
        private bool hasInherited;
        private long lastOwn, lastForEveryone;

        /// <param name="binding">Gives the payloads their shape.</param>
        /// <param name="pass">Takes each event, with the tick at which to draw it.</param>
        public EventQueue(Binding binding, Action<GameEvent, long> pass) => (this.binding, this.pass) = (binding, pass);

        /// <summary>One update may bring several snapshots, so events also wait for the end of the update that connects.</summary>
        public bool IsHeldBack { get; set; } = true;

        public void Receive(ReadOnlySpan<byte> message)
        {
            var received = GameEvent.Read(message, binding.Wire);
            if (!(Schema.Find(binding.Game.Events, received.Name) is { } type)) return;
            received.Payload = type.Fit(received.Payload);
            held.Add(received);
            ReleaseDue();
        }

        public void Reconnected() => (shown, hasInherited) = (0, held.Count > 0);

        public void NoteSnapshot(in Header header)
        {
            (shown, tick) = (shown + 1, header.Tick);
            hasInherited &= header.IsPartial && held.Count > 0;
            if (!header.IsBehind && !hasInherited) wholeTick = tick;
            if (held.Count > 0) ReleaseDue();
        }

        /// <summary>No more snapshots will come. What was promised, such as the reason for a kick, is told all the same.</summary>
        public void Close()
        {
            foreach (var each in TakeHeld())
            {
                if (each.Number > 0 || IsDue(each)) Release(each);
            }
        }

        /// <summary>The world has been started afresh, and counts its events and its ticks anew.</summary>
        public void Forget()
        {
            (lastOwn, lastForEveryone, wholeTick) = (0, 0, -1);
            foreach (var each in held) each.Tick = 0;
        }

        /// <summary>Events wait for a connection's second snapshot, by when whoever awaited the connection can have subscribed.</summary>
        private void ReleaseDue()
        {
            if (shown < 2 || held.Count == 0 || IsHeldBack) return;
            // Each of the four sorts keeps its order.
            var blocked = 0;
            foreach (var each in TakeHeld())
            {
                var sort = each.Tick == null ? 8 : each.Number == 0 ? 1 : each.IsForEveryone ? 2 : 4;
                if (!IsDue(each)) blocked |= sort;
                if ((blocked & sort) != 0) held.Add(each);
                else Release(each);
            }
        }

        private GameEvent[] TakeHeld()
        {
            var all = held.ToArray();
            held.Clear();
            return all;
        }

        private bool IsDue(GameEvent each)
        {
            var due = each.Tick ?? -1;
            // Every snapshot holds the client's own avatar.
            if (each.Number > 0 && !each.IsForEveryone) return due <= tick;
            return due <= wholeTick || due + binding.Wire.TicksIn(EmitterWaitMs) <= tick;
        }

        private void Release(GameEvent each)
        {
            if (each.Number > 0)
            {
                // Numbers for everyone go back when the store loses writes, so they are trusted only where repeats can occur.
                if (each.IsForEveryone ? each.Number <= lastForEveryone && shown < OverlapSnapshots : each.Number <= lastOwn) return;
                if (each.IsForEveryone) lastForEveryone = each.Number;
                else lastOwn = each.Number;
            }
            pass(each, Math.Min(each.Tick ?? tick, tick));
        }
    }
}
