#nullable enable
using System;

namespace Shardless
{
    internal interface IConnectionListener
    {
        /// <summary>Throws a <see cref="ShardlessException"/> to refuse the gateway.</summary>
        void Welcomed(Value welcome);

        void Receive(ReadOnlySpan<byte> message);

        /// <summary>Unless it is final, another try follows.</summary>
        void Lost(ShardlessException error, bool isFinal, bool wasReached);
    }

    /// <summary>One session's socket. It connects again, to any of its gateways, until it is closed or refused for good.</summary>
    internal sealed class Connection
    {
        private const int Protocol = 2;
        private const double FirstRetryMs = 250, LastRetryMs = 5000;

        /// <summary>A reconnect whose token function takes longer calls it again.</summary>
        private const double TokenMs = 5000;

        /// <summary>A frame takes no more, so that it ends however fast they come.</summary>
        private const int MaxMessagesInPoll = 10_000;
        private const double Never = double.PositiveInfinity;

        public readonly Credentials Credentials;

        private readonly Uri[] urls;
        private readonly ClientOptions options;
        private readonly Value greeting;
        private readonly IConnectionListener listener;
        private readonly Heartbeat heartbeat = new Heartbeat();
        private Line? line;
        private Redirect? redirect;
        private Value session;
        private int turn, failures;
        private bool hasEnded;
        private double now, askAt = Never, tokenDueAt = Never;

        public Connection(Uri[] urls, ClientOptions options, long? version, IConnectionListener listener)
        {
            (this.urls, this.options, this.listener, Credentials) = (urls, options, listener, new Credentials(options));
            greeting = Value.Record(("protocol", Protocol), ("lossless", true));
            if (!options.Params.IsNull) greeting = greeting.With("params", options.Params);
            if (version.HasValue) greeting = greeting.With("version", version.Value);
            turn = options.Random.Next(urls.Length);
        }

        /// <summary>The present socket has been welcomed.</summary>
        public bool IsReady { get; private set; }
        public long BytesReceived { get; private set; }
        public double RoundTripMs => heartbeat.RoundTripMs;
        public int GatewayCount => urls.Length;

        public void Start() => askAt = now;

        public void Send(ReadOnlySpan<byte> message)
        {
            if (IsReady) line!.Socket.Send(message);
        }

        /// <summary>The session works again, so the next loss is retried promptly.</summary>
        public void NoteProgress() => failures = 0;

        public void Close()
        {
            hasEnded = true;
            Drop();
        }

        public void Poll(double time)
        {
            now = time;
            try
            {
                if (line == null && !hasEnded) Seek();
                ReceiveAll();
                var works = redirect?.Poll(now, Dial);
                if (works == false) AbandonRedirect();
                if (works == true)
                {
                    FollowRedirect();
                    ReceiveAll();
                }
            }
            catch (ShardlessException error)
            {
                Lose(error, true);
            }
            catch (WireException error)
            {
                Lose(new ShardlessException(ErrorCode.Invalid, $"the server is no gateway, or is broken: {error.Message}"), true);
            }
            if (line != null && heartbeat.IsDead(now)) Lose(new ShardlessException(ErrorCode.Failed, "the gateway does not answer"), false);
            if (IsReady && heartbeat.IsDue(now)) Send(heartbeat.Ping(now));
        }

        /// <summary>Gets a token, and then dials.</summary>
        private void Seek()
        {
            if (now >= askAt)
            {
                // The first call may be waiting for a person to sign in, and has all of the first connection's time.
                (askAt, tokenDueAt) = (Never, session.IsNull ? Never : now + TokenMs);
                Credentials.Ask();
            }
            string? token;
            try
            {
                if (!Credentials.TryTake(out token))
                {
                    if (now >= tokenDueAt) Lose(new ShardlessException(ErrorCode.Unauthorized, "the token function does not answer"), false);
                    return;
                }
            }
            catch (ShardlessException error)
            {
                // The studio's login service may be down for a moment, which must not end a session that was running.
                Lose(error, session.IsNull);
                return;
            }
            line = Dial(NextUrl(), token);
            heartbeat.NoteHeard(now);
        }

        private Uri NextUrl() => urls[turn = (turn + 1) % urls.Length];

        private Line Dial(Uri url, string? token)
        {
            var (name, proof) = Credentials.Proof(token);
            var hello = greeting.With(name, proof);
            try
            {
                return new Line(url, options.OpenSocket(url), session.IsNull ? hello : hello.With("session", session));
            }
            catch (Exception error)
            {
                throw new ShardlessException(ErrorCode.Failed, $"OpenSocket threw {error.GetType().Name}: {error.Message}");
            }
        }

        private void ReceiveAll()
        {
            var polled = line;
            if (polled == null) return;
            var isClosed = polled.Poll();
            for (var left = MaxMessagesInPoll; line == polled && polled.TryReceive(out var message); left--)
            {
                heartbeat.NoteHeard(now);
                BytesReceived += message.Length;
                Receive(message.Span);
                if (left == 0) return;
            }
            if (line != polled || !isClosed) return;
            if (CloseCause.OfCloseCode(polled.Socket.CloseCode) is { } cause) Dismiss(cause, "");
            else Lose(polled.Failure(), false, polled.HasOpened);
        }

        private void Receive(ReadOnlySpan<byte> message)
        {
            if (message.IsEmpty) return;
            switch (message[0])
            {
                case ToClient.Welcome:
                    Welcome(Json.ReadMessage(message));
                    break;
                case ToClient.Goodbye:
                    var goodbye = Json.ReadMessage(message);
                    Dismiss(CloseCause.Named(goodbye["cause"].AsText()), goodbye["reason"].AsText());
                    break;
                case ToClient.Redirect:
                    StartRedirect(Json.ReadMessage(message)["url"]);
                    break;
                case ToClient.Pong:
                    heartbeat.NotePong(message, now);
                    break;
                default:
                    if (IsReady) listener.Receive(message);
                    break;
            }
        }

        private void Welcome(Value welcome)
        {
            if (welcome["self"].AsId() == null || welcome["schema"].Kind != ValueKind.Record) throw new WireException("its welcome has no avatar or no schema");
            if (welcome["protocol"].AsLong() != Protocol) throw CloseCause.Named("version").Error("");
            Credentials.Check(welcome["player"].AsText());
            (Credentials.Player, session, IsReady) = (welcome["player"].AsText(), welcome["session"], true);
            listener.Welcomed(welcome);
            Send(heartbeat.Ping(now));
        }

        private void StartRedirect(Value given)
        {
            if (redirect != null) return;
            try
            {
                var url = given.IsNull ? NextUrl() : Address.Parse(given.AsText());
                redirect = new Redirect(given.IsNull && url == line!.Url ? NextUrl() : url, Credentials, now);
            }
            catch (ShardlessException)
            {
                // A client may ignore a redirect.
            }
        }

        private void FollowRedirect()
        {
            line!.Socket.Dispose();
            (line, redirect, IsReady) = (redirect!.Line, null, false);
            heartbeat.NoteHeard(now);
        }

        private void AbandonRedirect()
        {
            redirect?.Abandon();
            redirect = null;
        }

        private void Dismiss(CloseCause cause, string reason)
        {
            if (cause.Name == "moved" && redirect?.Line != null) FollowRedirect();
            else Lose(cause.Error(reason), !cause.Retries);
        }

        private void Lose(ShardlessException error, bool isFinal, bool wasReached = true)
        {
            if (hasEnded) return;
            hasEnded = isFinal;
            Drop();
            // Jitter keeps a dead gateway's clients from arriving at the next one all at once.
            var pauseMs = Math.Min(LastRetryMs, FirstRetryMs * Math.Pow(2, failures++ / urls.Length));
            (askAt, tokenDueAt) = (now + pauseMs * (0.2 + 0.8 * options.Random.NextDouble()), Never);
            listener.Lost(error, isFinal, wasReached);
        }

        private void Drop()
        {
            AbandonRedirect();
            line?.Socket.Dispose();
            (line, IsReady) = (null, false);
        }
    }
}
