#nullable enable
using System;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;

namespace Shardless
{
    /// <summary>A session's traffic once it is welcomed: snapshots and events down, inputs, ACKs and commands up.</summary>
    internal sealed class Play
    {
        /// <summary>A new gateway can be a few ticks behind the last. One that is further behind serves a world that was started afresh.</summary>
        private const double MaxGatewayLagMs = 1000;

        public readonly Binding Binding;
        public readonly EntitiesInView Entities;
        public readonly WatchedEntities Watched;
        public readonly Inputs Inputs;
        public readonly Presentation Presentation;
        public readonly EventQueue Events;
        public ClientStats Counts;

        private readonly Connection connection;
        private readonly Callbacks callbacks;
        private readonly Commands commands;
        private readonly Uplink uplink;
        private History? history;
        private long selfId;

        /// <summary>That of the snapshots to come.</summary>
        private SpaceName space = SpaceName.Main;

        /// <summary>A snapshot has been shown on the present connection, and one of those has held all of the avatar.</summary>
        private bool hasShown, hasResumed;

        public Play(ClientSchema? schema, Connection connection, Callbacks callbacks, EventSource events, EventSource drawnEvents)
        {
            (this.connection, this.callbacks) = (connection, callbacks);
            Binding = new Binding(schema);
            Entities = new EntitiesInView(Binding, callbacks);
            Inputs = new Inputs(Binding);
            Presentation = new Presentation(Binding, Entities, Inputs, new DrawnEntities(Entities, drawnEvents, callbacks));
            Events = new EventQueue(Binding, (released, tick) =>
            {
                if (Presentation.IsUsed) Presentation.Drawn.AddEvent(released, tick, Now);
                events.Tell(released, callbacks);
            });
            Watched = new WatchedEntities(Binding, Events, callbacks);
            commands = new Commands(Binding, connection, callbacks);
            uplink = new Uplink(Binding, Inputs, connection, Presentation);
        }

        public Action? Resumed { get; set; }
        public Action<long>? SnapshotApplied { get; set; }
        public Action<SpaceName>? SpaceChanged { get; set; }
        public Action<bool>? Patched { get; set; }

        /// <summary>The time of the present frame.</summary>
        public double Now { get; set; }

        public void Welcome(Value welcome)
        {
            var isFirst = history == null;
            selfId = welcome["self"].AsLong();
            Inputs.MaxPerUpdate = (int)Numbers.Clamp(welcome["maxInputs"].AsDouble(), Inputs.LeastPerUpdate, int.MaxValue);
            if (Restart(welcome) && !isFirst) callbacks.Call(Patched, Binding.IsOutdated);
        }

        public void Pause() => uplink.Pause();

        public void End(ShardlessException cause)
        {
            uplink.Pause();
            Events.Close();
            commands.Abandon(cause);
        }

        public void Receive(ReadOnlySpan<byte> message)
        {
            var type = message[0];
            if (ToClient.IsSnapshot(type))
            {
                if (history!.Apply(message, Inputs.Latest) is { } view) Show(view);
            }
            else if (type == ToClient.Watch) Watched.Receive(message);
            else if (type == ToClient.Event) Events.Receive(message);
            else if (type == ToClient.Patch) TakePatch(Json.ReadMessage(message));
            else if (type is ToClient.Answer or ToClient.AnswerToAsk)
            {
                commands.Receive(message);
                commands.Settle(Entities.WholeTick);
            }
            else if (type == ToClient.Space)
            {
                var told = Json.ReadMessage(message);
                space = new SpaceName(told["name"].AsText(), told["key"].IsNull ? null : told["key"].AsText(), told["id"].AsLong());
                history!.ChangeSpace(TickIn(told["after"]), selfId);
            }
            else if (type == ToClient.Probe)
            {
                history!.NoteProbe(ToClient.NumberIn(message));
                uplink.NoteProbe();
            }
            uplink.NoteMessage(ToClient.IsSnapshot(type), Now);
        }

        /// <summary>What a frame does after its messages.</summary>
        public void Poll()
        {
            uplink.Poll(Now);
            commands.Flush(Inputs.Latest, Now);
            Presentation.Draw(Now);
        }

        public Task<Value> Command(string name, Value payload, CancellationToken cancellation)
        {
            // One that follows a change of input must find that change applied.
            var result = commands.Add(name, payload, Inputs.Latest + (Inputs.IsPending ? 1 : 0), Presentation.ViewTick, cancellation);
            uplink.BeforeCommand(Now);
            commands.Flush(Inputs.Latest, Now);
            return result;
        }

        private static long TickIn(Value value) => (long)Numbers.Clamp(value.AsDouble(), 0, Numbers.MaxSafe);

        /// <summary>Begins a stream of snapshots. True if it has another schema than the last.</summary>
        private bool Restart(Value told)
        {
            bool isPatched;
            try
            {
                isPatched = Binding.Bind(told);
                if (isPatched) Inputs.Rebind();
            }
            catch (ArgumentException error)
            {
                throw new WireException($"a default does not fit: {error.Message}");
            }
            if (isPatched) commands.Rebind();
            (history, space, hasShown, hasResumed) = (new History(Binding.Wire), SpaceName.Main, false, false);
            uplink.Restart(history);
            Watched.Reconnected();
            commands.Reconnected();
            Events.Reconnected();
            return isPatched;
        }

        private void TakePatch(Value patch)
        {
            connection.Send(new[] { ToGateway.PatchTaken });
            Restart(patch);
            history!.Probed = TickIn(patch["after"]);
            callbacks.Call(Patched, Binding.IsOutdated);
        }

        private void Show(View view)
        {
            var (header, isFirst) = (view.Header, !hasShown);
            if (isFirst && header.Tick <= Entities.Tick)
            {
                if (Entities.Tick - header.Tick < Binding.Wire.TicksIn(MaxGatewayLagMs)) return;
                Events.Forget();
                Watched.Forget();
            }
            var lost = isFirst ? 0 : header.Tick - Entities.Tick - 1;
            Counts.Snapshots++;
            Counts.LostSnapshots += lost;
            if (header.BaselineTick == Header.NoTick) Counts.FullSnapshots++;
            else Counts.BaselineAgeTicks = header.Tick - header.BaselineTick;
            hasShown = true;
            uplink.NoteSnapshot(header, lost > 0, Now);
            Entities.Take(view, history!, selfId, space, isFirst);
            Presentation.NoteSnapshot(header, Now);
            Entities.Tell(SpaceChanged);

            var isWhole = Entities.WholeTick == header.Tick;
            if (isWhole && !hasResumed) Resumed?.Invoke();
            hasResumed |= isWhole;
            callbacks.Call(SnapshotApplied, header.Tick);
            if (!isWhole) return;
            Events.NoteSnapshot(header);
            commands.Settle(header.Tick);
        }
    }
}
