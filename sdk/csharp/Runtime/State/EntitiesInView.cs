#nullable enable
using System;
using System.Collections.Generic;

namespace Shardless
{
    /// <summary>Everything in view at the latest snapshot, the avatar included, in order of id. It outlives connections.</summary>
    public sealed class EntitiesInView : EntitySet
    {
        /// <summary>After a reconnect in a crowd, entities stay this long while partial snapshots bring them in again.</summary>
        private const double RefillMs = 2000;

        /// <summary>A map that changes faster than the link can carry never arrives, and must not hold up everything else.</summary>
        private const double MapWaitMs = 10_000;

        /// <summary>Those that the latest snapshot took away.</summary>
        internal readonly List<(Entity Entity, LeaveReason Reason)> Departed = new List<(Entity, LeaveReason)>();

        private readonly Binding binding;
        private readonly ChangeLog log = new ChangeLog();
        private readonly List<Entity> arrived = new List<Entity>();
        private List<Entity> next = new List<Entity>();
        private long refillUntil = -1, waitsUntil = -1;
        private bool hasMoved;

        internal EntitiesInView(Binding binding, Callbacks callbacks) : base(callbacks) => this.binding = binding;

        /// <summary>Declared fields only. Read positions when you draw.</summary>
        public event Action<Entity, Changes>? Changed;

        internal Entity? Self { get; private set; }
        internal SpaceName Space { get; private set; } = SpaceName.Main;
        internal long Tick { get; private set; } = -1;

        /// <summary>That space's. They are another object after each change of space.</summary>
        internal Units Units { get; private set; } = null!;

        /// <summary>The latest tick that the avatar shows all of, or whose maps are not worth waiting for any longer.</summary>
        internal long WholeTick { get; private set; } = -1;

        /// <summary>Changes every entity and tells nobody, so that each listener will see a whole tick.</summary>
        internal void Take(View view, History history, long selfId, SpaceName space, bool isFirst)
        {
            var tick = view.Header.Tick;
            var selfIndex = view.IndexOf(selfId);
            if (selfIndex < 0 ? Self == null : view.Rows[selfIndex].Kind != binding.Wire.Avatar) throw new WireException("a snapshot lacks the avatar");
            hasMoved = Self == null || space.Id != Space.Id;
            if (hasMoved) Space = space;
            if (hasMoved || isFirst)
            {
                var units = new Units(binding.Wire.Spec, space.Name);
                if (hasMoved || !units.IsLike(Units)) Units = units;
            }
            if (isFirst) refillUntil = tick + binding.Wire.TicksIn(RefillMs);
            Merge(view, history, selfId, view.Header.IsPartial && tick < refillUntil && tick > Tick);
            foreach (var entity in Members) entity.PutAt(entity.CurrentTrack.FineAt(tick), Units);
            Self = Get(selfId) ?? Self;
            Tick = tick;

            var isWhole = IsWhole(view.Owned) && (selfIndex < 0 || IsWhole(view.ValuesAt(selfIndex)));
            if (isWhole || isFirst) waitsUntil = tick + binding.Wire.TicksIn(MapWaitMs);
            if (isWhole || tick > waitsUntil) WholeTick = tick;
        }

        /// <summary>Tells the listeners what has been taken.</summary>
        internal void Tell(Action<SpaceName>? spaceChanged)
        {
            foreach (var (entity, reason) in Departed) TellLeave(entity, reason);
            if (hasMoved) Callbacks.Call(spaceChanged, Space);
            foreach (var entity in arrived) TellEnter(entity);
            log.Tell(Callbacks, Changed);
        }

        private static bool IsWhole(ReadOnlySpan<Value> values)
        {
            foreach (var value in values)
            {
                if (value.IsIncomplete) return false;
            }
            return true;
        }

        private void Merge(View view, History history, long selfId, bool isRefilling)
        {
            Departed.Clear();
            arrived.Clear();
            next.Clear();
            var old = 0;
            for (var i = 0; i < view.Count; i++)
            {
                ref var row = ref view.Rows[i];
                var mapping = row.Id == selfId ? binding.Self : binding.Public[row.Kind.Index];
                if (mapping == null) continue;
                while (old < Count && Members[old].Id < row.Id) Miss(Members[old++], history, isRefilling);
                var entity = old < Count && Members[old].Id == row.Id ? Members[old++] : null;
                // Only the avatar comes along to another space. An id comes back as another kind only in a world that was started afresh.
                if (entity != null && ((hasMoved && row.Id != selfId) || entity.Kind != mapping.Kind.Name))
                {
                    Miss(entity, history, false);
                    entity = null;
                }
                var isNew = entity == null;
                entity ??= binding.MakeEntity(mapping.Kind, row.Id);
                if (isNew) arrived.Add(entity);
                entity.CurrentTrack = row.Track;
                entity.TakeValues(mapping, view.ValuesAt(i), view.Owned, isNew ? null : log);
                next.Add(entity);
            }
            while (old < Count) Miss(Members[old++], history, isRefilling);
            (Members, next) = (next, Members);
            if (arrived.Count > 0) Reserve();
        }

        /// <summary>The snapshot lacks one that was here.</summary>
        private void Miss(Entity entity, History history, bool isRefilling)
        {
            if (isRefilling && !hasMoved && history.Edits.IndexOf(entity.Id) < 0) next.Add(entity);
            else Departed.Add((entity, history.Despawned.Contains(entity.Id) ? LeaveReason.Despawned : LeaveReason.OutOfView));
        }

        /// <summary>Makes room for all that can happen before the next enter.</summary>
        private void Reserve()
        {
            Callbacks.ListOf(Changed);
            var slots = 0;
            foreach (var entity in Members) slots += entity.Slots.Length;
            if (log.Entries.Capacity < slots) log.Entries.Capacity = 2 * slots;
            if (Departed.Capacity < Count) Departed.Capacity = 2 * Count;
            if (next.Capacity < Count) next.Capacity = 2 * Count;
        }
    }
}
