#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;

namespace Shardless
{
    public enum ClientStatus { Connecting, Connected, Reconnecting, Closed }

    /// <summary>
    /// One player's session. Call <see cref="Update"/> once a frame, while connecting too: listeners run and tasks complete only there.
    /// Use it from that one thread. <c>shardless codegen</c> writes a subclass with a game's own types.
    /// </summary>
    public class Client : IDisposable, IConnectionListener
    {
        /// <summary>A longer frame is a pause, which counts as this long towards any time limit.</summary>
        private const double LongestFrameMs = 250;

        private readonly ClientOptions options;
        private readonly Callbacks callbacks = new Callbacks();
        private readonly Connection connection;
        private readonly Play play;
        private readonly EventSource drawnEvents;
        private TaskCompletionSource<bool>? connecting;
        private CancellationToken connectCancellation;
        private double awakeMs, givesUpAt;
        private int unreached;
        private bool isUpdating;

        /// <summary>A client with no schema, which reads fields by name and follows every patch.</summary>
        public Client(string url, ClientOptions? options = null) : this(new[] { url }, options) { }

        /// <summary>The same, with several gateways to choose from.</summary>
        public Client(IEnumerable<string> urls, ClientOptions? options = null) : this(urls, options, null, new InputFields(), new EventSource(), new EventSource()) { }

        protected internal Client(IEnumerable<string> urls, ClientOptions? options, ClientSchema? schema, InputFields input, EventSource events, EventSource drawnEvents)
        {
            var addresses = urls.Select(Address.Parse).ToArray();
            if (addresses.Length == 0) throw new ShardlessException(ErrorCode.Invalid, "a client needs a gateway's address");
            (this.options, Input, Events, this.drawnEvents) = (options ?? new ClientOptions(), input, events, drawnEvents);
            connection = new Connection(addresses, this.options, schema?.Version, this);
            play = new Play(schema, connection, callbacks, events, drawnEvents) { Resumed = Resumed, Now = this.options.Clock() };
            input.Holder = play.Inputs;
        }

        /// <summary>There is no error for Connected, or after <see cref="Dispose"/>.</summary>
        public event Action<ClientStatus, ShardlessException?>? StatusChanged;

        /// <summary>With its tick, after its leaves, enters and changes.</summary>
        public event Action<long> SnapshotApplied
        {
            add => play.SnapshotApplied += value;
            remove => play.SnapshotApplied -= value;
        }

        /// <summary>The avatar is in another space. It comes after the old view's leaves, and before the new one's enters.</summary>
        public event Action<SpaceName> SpaceChanged
        {
            add => play.SpaceChanged += value;
            remove => play.SpaceChanged -= value;
        }

        /// <summary>The world has another schema. It is given <see cref="IsOutdated"/>.</summary>
        public event Action<bool> Patched
        {
            add => play.Patched += value;
            remove => play.Patched -= value;
        }

        public ClientStatus Status { get; private set; }

        /// <summary>Why it is not connected, or null.</summary>
        public ShardlessException? Error { get; private set; }

        /// <summary>The player's avatar at the latest snapshot, with its owner's and shared fields.</summary>
        public Entity Self => play.Entities.Self ?? throw new InvalidOperationException("There is no avatar until ConnectAsync has completed.");

        public EntitiesInView Entities => play.Entities;
        public WatchedEntities Watched => play.Watched;

        /// <summary>What to draw. Each <see cref="Update"/> fills it, from the first use of this property on.</summary>
        public DrawnEntities Drawn
        {
            get
            {
                play.Presentation.IsUsed = true;
                return play.Presentation.Drawn;
            }
        }

        public InputFields Input { get; }

        /// <summary>The game's events, as soon as <see cref="Entities"/> has caught up with them.</summary>
        public EventSource Events { get; }

        /// <summary>The same when the drawing reaches them, for effects. One that it has not reached within 5 s is dropped.</summary>
        public EventSource DrawnEvents
        {
            get
            {
                play.Presentation.IsUsed = true;
                return drawnEvents;
            }
        }

        /// <summary>The player's id, which is empty until a gateway has told it.</summary>
        public string PlayerId => connection.Credentials.Player ?? "";

        /// <summary>The latest snapshot's, or -1.</summary>
        public long Tick => play.Entities.Tick;

        /// <summary>The tick that the player is looking at, which goes with each input and command.</summary>
        public double ViewTick => play.Presentation.ViewTick;

        public SpaceName Space => play.Entities.Space;

        /// <summary>The world's schema differs from this client's, which is not the later one. It is time to offer an update.</summary>
        public bool IsOutdated => play.Binding.IsOutdated;

        public ClientStats Stats
        {
            get
            {
                var stats = play.Counts;
                (stats.RoundTripMs, stats.BytesReceived, stats.Corrections) = (connection.RoundTripMs, connection.BytesReceived, play.Presentation.Corrections);
                return stats;
            }
        }

        /// <summary>Completes once <see cref="Self"/> and <see cref="Entities"/> are there. If it fails or is cancelled, the client is closed.</summary>
        public Task ConnectAsync(CancellationToken cancellation = default)
        {
            if (connecting != null || Status != ClientStatus.Connecting) throw new InvalidOperationException("A client connects once. Make another.");
            (connecting, connectCancellation) = (new TaskCompletionSource<bool>(), cancellation);
            givesUpAt = options.Timeout < TimeSpan.Zero ? double.PositiveInfinity : awakeMs + options.Timeout.TotalMilliseconds;
            connection.Start();
            return connecting.Task;
        }

        /// <summary>Takes in what has arrived, sends the input, and draws. It throws what a listener has thrown, once it has done all that.</summary>
        public void Update()
        {
            if (isUpdating) throw new InvalidOperationException("A listener can't call Update.");
            var now = options.Clock();
            (awakeMs, play.Now, isUpdating) = (awakeMs + Math.Min(now - play.Now, LongestFrameMs), now, true);
            try
            {
                if (connecting != null) MindConnecting();
                play.Events.IsHeldBack = Status == ClientStatus.Connecting;
                connection.Poll(awakeMs);
                if (Status != ClientStatus.Closed) play.Poll();
            }
            finally
            {
                isUpdating = false;
            }
            callbacks.Finish();
        }

        /// <summary>
        /// Completes when the command's effect is committed and <see cref="Self"/> shows it, or fails with a <see cref="ShardlessException"/>.
        /// Cancelling ends the wait. It takes the command back only if that has not been sent.
        /// </summary>
        public Task<Value> CommandAsync(string name, Value payload = default, CancellationToken cancellation = default)
        {
            if (cancellation.IsCancellationRequested) return Task.FromCanceled<Value>(cancellation);
            if (Status == ClientStatus.Closed) return Task.FromException<Value>(Error ?? Closed());
            if (!play.Binding.IsKnown) return Task.FromException<Value>(new ShardlessException(ErrorCode.Invalid, "a client with no schema has no commands until it has connected"));
            return play.Command(name, payload, cancellation);
        }

        /// <summary>Runs the avatar ahead in <see cref="Drawn"/>, with a function of it, the input and the seconds in a tick that does as the server's.</summary>
        public void Predict(Action<PredictedAvatar, InputFields, double> move) => Predict(new PredictedAvatar(), new InputFields(), move);

        /// <summary>Ends the session. No listener is called after it, but <see cref="StatusChanged"/> is called from it.</summary>
        public void Dispose()
        {
            callbacks.IsMuted = true;
            End(null);
            if (!isUpdating && !callbacks.IsFinishing) callbacks.Finish();
        }

        void IConnectionListener.Welcomed(Value welcome) => play.Welcome(welcome);

        void IConnectionListener.Receive(ReadOnlySpan<byte> message) => play.Receive(message);

        void IConnectionListener.Lost(ShardlessException error, bool isFinal, bool wasReached)
        {
            play.Pause();
            // When nothing listens at any address, waiting would only hide the mistake.
            if (isFinal || (connecting != null && !wasReached && ++unreached >= connection.GatewayCount)) End(error);
            else SetStatus(connecting != null ? ClientStatus.Connecting : ClientStatus.Reconnecting, error);
        }

        /// <summary>A task that completes along with the command's, on the same thread.</summary>
        protected static Task<T> Typed<T>(Task<Value> command, Func<Value, T> convert)
        {
            var typed = new TaskCompletionSource<T>();
            command.ContinueWith(
                done => done.IsCanceled ? typed.TrySetCanceled() : done.IsFaulted ? typed.TrySetException(done.Exception!.InnerExceptions) : typed.TrySetResult(convert(done.Result)),
                CancellationToken.None,
                TaskContinuationOptions.ExecuteSynchronously,
                TaskScheduler.Default);
            return typed.Task;
        }

        protected void Predict<TSelf, TInput>(TSelf self, TInput input, Action<TSelf, TInput, double> move)
            where TSelf : PredictedAvatar
            where TInput : InputFields
        {
            if (move == null) throw new ArgumentNullException(nameof(move));
            play.Presentation.Predict(new Prediction(play.Binding, play.Inputs, callbacks, self, input, dt => move(self, input, dt)));
        }

        private static ShardlessException Closed() => new ShardlessException(ErrorCode.Failed, "the client is closed");

        private void MindConnecting()
        {
            if (connectCancellation.IsCancellationRequested)
            {
                var cancelled = connecting!;
                connecting = null;
                callbacks.Later(() => cancelled.TrySetCanceled(connectCancellation));
                End(null);
            }
            // With a snapshot, it is only a large map that is still arriving.
            if (awakeMs < givesUpAt || (connection.IsReady && Tick >= 0)) return;
            var cause = connection.IsReady ? "no zone has taken the avatar" : connection.Credentials.IsWaiting ? "the token function does not answer" : Error?.Reason ?? "no answer";
            End(new ShardlessException(ErrorCode.Busy, $"not connected after {(long)options.Timeout.TotalMilliseconds} ms: {cause}"));
        }

        private void Resumed()
        {
            connection.NoteProgress();
            if (connecting is { } waiting) callbacks.Later(() => waiting.SetResult(true));
            connecting = null;
            SetStatus(ClientStatus.Connected, null);
        }

        private void End(ShardlessException? error)
        {
            if (Status == ClientStatus.Closed) return;
            connection.Close();
            if (connecting is { } waiting) callbacks.Later(() => waiting.SetException(error ?? Closed()));
            (connecting, Status, Error) = (null, ClientStatus.Closed, error);
            play.End(error ?? Closed());
            callbacks.Call(StatusChanged, Status, error, evenIfMuted: true);
        }

        private void SetStatus(ClientStatus status, ShardlessException? error)
        {
            if (Status == ClientStatus.Closed) return;
            var isNews = status != Status;
            (Status, Error) = (status, error);
            if (isNews) callbacks.Call(StatusChanged, status, error);
        }
    }
}
