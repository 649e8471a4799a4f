#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Shardless
{
    /// <summary>The views that one connection's gateway may use as a baseline, and the ACK that tells it so.</summary>
    internal sealed class History
    {
        /// <summary>The ids that the latest snapshot says have despawned.</summary>
        public readonly List<long> Despawned = new List<long>();

        /// <summary>Those of the latest delta.</summary>
        public readonly View Edits;

        private readonly Schema schema;
        private readonly ViewPool pool;
        private readonly View nothing;

        /// <summary>Oldest first.</summary>
        private readonly List<View> applied;
        private readonly List<long> ack;

        /// <summary>The newest baseline that the gateway has used.</summary>
        private long baselineTick = Header.NoTick;

        /// <summary>An increment can follow the latest view.</summary>
        private bool isChained;

        public History(Schema schema)
        {
            this.schema = schema;
            pool = new ViewPool(schema.Avatar.Owned.Count);
            (nothing, Edits) = (pool.Take(), pool.Take());
            nothing.Header.Tick = Header.NoTick;
            (applied, ack) = (new List<View>(schema.Window + 2), new List<long>(schema.Window));
        }

        /// <summary>No snapshot up to this tick is applied.</summary>
        public long Probed { get; set; }

        /// <summary>How often something that was built on proved to be lost.</summary>
        public int Gaps { get; private set; }

        private View Latest => applied.Count > 0 ? applied[applied.Count - 1] : nothing;

        /// <summary>The new view, which is good until the next. Null for a snapshot that is late, or builds on a lost one.</summary>
        public View? Apply(ReadOnlySpan<byte> message, long latestInput)
        {
            var source = new BitReader(message);
            var view = pool.Take();
            Despawned.Clear();
            if (!((message[0] & 1) == 1 ? ReadDelta(ref source, view, latestInput) : ReadIncrement(ref source, view)))
            {
                pool.Give(view);
                return null;
            }
            if (Despawned.Capacity < view.Rows.Length) Despawned.Capacity = view.Rows.Length;
            baselineTick = Math.Max(baselineTick, view.Header.BaselineTick);
            applied.Add(view);
            // A gateway that learns of a gap goes back to a view that is older than its baseline.
            Forget(schema.Window + 1);
            return view;
        }

        public void NoteProbe(long tick)
        {
            if (tick > Math.Max(Probed, Latest.Header.Tick)) Gaps++;
            Probed = Math.Max(Probed, tick);
        }

        /// <summary>As the gateway does, it leaves only the avatar in each view.</summary>
        public void ChangeSpace(long after, long selfId)
        {
            Probed = Math.Max(Probed, after);
            foreach (var view in applied)
            {
                for (var i = view.Count - 1; i >= 0; i--)
                {
                    if (view.Rows[i].Id != selfId) view.RemoveAt(i);
                }
            }
        }

        /// <summary>Newest first, and good until the next call.</summary>
        public List<long> AckTicks()
        {
            ack.Clear();
            for (var i = applied.Count - 1; i >= 0 && applied[i].Header.Tick > baselineTick; i--)
            {
                ack.Add(applied[i].Header.Tick);
                if (!applied[i].Header.IsPartial) break;
            }
            return ack;
        }

        /// <summary>An ACK of the latest view is sure to arrive, so the gateway will go back no further.</summary>
        public void NoteAckArrives() => Forget(1);

        private void Forget(int kept)
        {
            while (applied.Count > kept && applied[0].Header.Tick < baselineTick)
            {
                pool.Give(applied[0]);
                applied.RemoveAt(0);
            }
        }

        private bool ReadDelta(ref BitReader source, View view, long latestInput)
        {
            ref var header = ref view.Header;
            header = Deltas.ReadHeader(ref source, Latest.Header.Tick, latestInput);
            if (header.Tick <= Latest.Header.Tick || header.Tick <= Probed) return false;
            var baseline = header.BaselineTick == Header.NoTick ? nothing : null;
            foreach (var each in applied)
            {
                if (each.Header.Tick == header.BaselineTick) baseline = each;
            }
            if (baseline == null) return NoteGap();

            baseline.Owned.AsSpan().CopyTo(view.Owned);
            if (baseline == nothing) schema.Avatar.Owned.ReadInto(ref source, view.Owned);
            else if (source.Flag()) schema.Avatar.Owned.ReadChangesInto(ref source, view.Owned);
            if (source.Flag()) header.Offset = Deltas.ReadOffset(ref source, schema);
            Edits.Clear();
            Deltas.ReadEdits(ref source, schema, header.Tick, baseline, Edits, Despawned);
            view.Merge(header.IsPartial ? Latest : baseline, Edits);
            if (baseline != nothing && header.Tick - header.BaselineTick >= 64 && source.LastFlag()) header.InputAck = source.Wide();
            header.IsBehind = header.IsPartial && source.LastFlag();
            isChained = !header.IsPartial && source.LastFlag();
            if (isChained) Increments.ReadCoders(ref source, view);
            return true;
        }

        private bool ReadIncrement(ref BitReader source, View view) => (isChained && Increments.Read(ref source, schema, Latest, view, Probed, Despawned)) || NoteGap();

        private bool NoteGap()
        {
            Gaps++;
            return isChained = false;
        }
    }
}
