#nullable enable
using System;
using System.Collections;
using System.Collections.Generic;

namespace Shardless
{
    /// <summary>Why an entity has left a view, or is no longer watched.</summary>
    public enum LeaveReason
    {
        /// <summary>Also when it is hidden.</summary>
        OutOfView,

        /// <summary>Also when a player in view logs out.</summary>
        Despawned,

        /// <summary>These three are only for what is watched.</summary>
        Unwatched,
        Refused,
        Offline,
    }

    /// <summary>Entities, and the news of their coming and going. A <c>foreach</c> over it allocates nothing.</summary>
    public abstract class EntitySet : IReadOnlyCollection<Entity>
    {
        private protected readonly Callbacks Callbacks;
        private protected List<Entity> Members = new List<Entity>();

        private Action<Entity>? entered;

        private protected EntitySet(Callbacks callbacks) => Callbacks = callbacks;

        /// <summary>A new listener is called at once for those that are here already.</summary>
        public event Action<Entity> Entered
        {
            add
            {
                foreach (var entity in Members.ToArray())
                {
                    if (entity.IsAnnounced && !Callbacks.IsMuted) value(entity);
                }
                entered += value;
            }
            remove => entered -= value;
        }

        public event Action<Entity, LeaveReason>? Left;

        public int Count => Members.Count;

        /// <summary>Null if it is not here.</summary>
        public virtual Entity? Get(long? id)
        {
            var index = Seek(id ?? 0);
            return index < Count && Members[index].Id == id ? Members[index] : null;
        }

        public List<Entity>.Enumerator GetEnumerator() => Members.GetEnumerator();

        IEnumerator<Entity> IEnumerable<Entity>.GetEnumerator() => GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

        /// <summary>Where an id belongs, if the members are in order of id.</summary>
        private protected int Seek(long id)
        {
            var low = 0;
            for (var high = Count; low < high;)
            {
                var middle = (low + high) / 2;
                if (Members[middle].Id < id) low = middle + 1;
                else high = middle;
            }
            return low;
        }

        private protected void TellEnter(Entity entity)
        {
            entity.IsAnnounced = true;
            // So that its leave allocates nothing.
            Callbacks.ListOf(Left);
            Callbacks.Call(entered, entity);
        }

        private protected void TellLeave(Entity entity, LeaveReason reason) => Callbacks.Call(Left, entity, reason);
    }
}
