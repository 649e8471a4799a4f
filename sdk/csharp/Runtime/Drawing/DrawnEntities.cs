#nullable enable
using System.Collections.Generic;

namespace Shardless
{
    /// <summary>
    /// What to draw in this frame, in order of id: the others interpolated, and the avatar predicted.
    /// Its listeners are timed to the drawing: first enters, then events, then leaves.
    /// </summary>
    public sealed class DrawnEntities : EntitySet
    {
        /// <summary>An event that no drawing has reached by then is dropped, and so is the oldest when too many wait.</summary>
        private const double MaxWaitMs = 5000;
        private const int MaxWaiting = 4096;

        private readonly EntitiesInView entities;
        private readonly EventSource events;

        /// <summary>Why entities left the view, for as long as the drawing may hold them.</summary>
        private readonly List<(long Id, long Tick, LeaveReason Reason)> departures = new List<(long, long, LeaveReason)>();
        private readonly List<Waiting> waiting = new List<Waiting>();
        private readonly List<Entity> arrived = new List<Entity>();

        internal DrawnEntities(EntitiesInView entities, EventSource events, Callbacks callbacks) : base(callbacks) => (this.entities, this.events) = (entities, events);

        /// <summary>Keeps an event until the drawing reaches this tick.</summary>
        internal void AddEvent(GameEvent added, long tick, double now)
        {
            waiting.Add(new Waiting { Event = added, Tick = tick, ReleasedIn = entities.Tick, WasInView = entities.Get(added.From.Id) != null, ExpiresAt = now + MaxWaitMs });
            if (waiting.Count > MaxWaiting) waiting.RemoveAt(0);
        }

        /// <summary>No drawing will go back before this tick.</summary>
        internal void NoteSnapshot(long oldestTick)
        {
            var tick = entities.Tick;
            foreach (var (entity, reason) in entities.Departed) departures.Add((entity.Id, tick, reason));
            for (var i = departures.Count - 1; i >= 0; i--)
            {
                var each = departures[i];
                if ((each.Tick <= oldestTick || each.Tick > tick) && Get(each.Id) == null) departures.RemoveAt(i);
            }
            // Ticks go back only in a world that was started afresh, whose drawing would never reach the old ones.
            foreach (var each in waiting)
            {
                if (each.ReleasedIn > tick) each.Tick = each.ReleasedIn = -1;
            }
        }

        internal void Show(Dictionary<long, Figure> figures, double tick, double now)
        {
            arrived.Clear();
            foreach (var figure in figures.Values)
            {
                var (entity, index) = (figure.Entity, Seek(figure.Entity.Id));
                if (index < Count && Members[index] == entity) continue;
                if (index < Count && Members[index].Id == entity.Id) LeaveAt(index);
                Members.Insert(index, entity);
                arrived.Add(entity);
            }
            foreach (var entity in arrived) TellEnter(entity);

            var kept = 0;
            for (var i = 0; i < waiting.Count; i++)
            {
                var each = waiting[i];
                if (each.ExpiresAt < now) continue;
                var (isReached, isHeld) = (each.Tick <= tick, Get(each.Event.From.Id) != null);
                var isInTurn = kept == 0 && isReached && (isHeld || each.ReleasedIn <= tick);
                var isLastChance = isHeld && !figures.ContainsKey(each.Event.From.Id) && (isReached || !each.WasInView);
                if (isInTurn || isLastChance) events.Tell(each.Event, Callbacks);
                else waiting[kept++] = each;
            }
            waiting.RemoveRange(kept, waiting.Count - kept);

            for (var i = 0; Count > figures.Count; i++)
            {
                if (!figures.ContainsKey(Members[i].Id)) LeaveAt(i--);
            }
        }

        private void LeaveAt(int index)
        {
            var (entity, reason) = (Members[index], LeaveReason.OutOfView);
            Members.RemoveAt(index);
            foreach (var each in departures)
            {
                if (each.Id == entity.Id) reason = each.Reason;
            }
            TellLeave(entity, reason);
        }

        private sealed class Waiting
        {
            public GameEvent Event = null!;
            public long Tick;

            /// <summary>The latest snapshot at its release. A drawing that has got there has had every chance to hold the emitter.</summary>
            public long ReleasedIn;
            public bool WasInView;
            public double ExpiresAt;
        }
    }
}
