#nullable enable
using System;

namespace Shardless
{
    /// <summary>A second socket that a gateway has asked for. The client plays on the first until this one has a snapshot.</summary>
    internal sealed class Redirect
    {
        private const double TokenMs = 30_000, PatienceMs = 5000;

        private readonly Uri url;
        private readonly Credentials credentials;
        private double givesUpAt;

        public Redirect(Uri url, Credentials credentials, double now)
        {
            (this.url, this.credentials, givesUpAt) = (url, credentials, now + TokenMs);
            credentials.Ask();
        }

        public Line? Line { get; private set; }

        /// <summary>A token that came later would be kept, and might have expired by the next reconnect.</summary>
        public void Abandon()
        {
            credentials.ForgetCalls();
            Line?.Socket.Dispose();
        }

        /// <summary>Whether the session can go on there, or null while that is not known. If it can't, the gateway asks again later.</summary>
        public bool? Poll(double now, Func<Uri, string?, Line> dial)
        {
            try
            {
                if (Line == null && credentials.TryTake(out var token)) (Line, givesUpAt) = (dial(url, token), now + PatienceMs);
                var isClosed = Line?.Poll() ?? false;
                while (Line != null && Line.Socket.TryReceive(out var received))
                {
                    var message = received.Span;
                    if (message.IsEmpty || message[0] == ToClient.Goodbye) return false;
                    if (message[0] == ToClient.Welcome) credentials.Check(Json.ReadMessage(message)["player"].AsText());
                    Line.Held.Enqueue(message.ToArray());
                    if (ToClient.IsSnapshot(message[0])) return true;
                }
                return isClosed || now >= givesUpAt ? false : default(bool?);
            }
            catch (Exception error) when (error is ShardlessException or WireException)
            {
                return false;
            }
        }
    }
}
