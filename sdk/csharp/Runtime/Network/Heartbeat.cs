#nullable enable
using System;

namespace Shardless
{
    /// <summary>Times a connection's round trip, and notices when it is dead.</summary>
    internal sealed class Heartbeat
    {
        private const double PingMs = 1000;

        /// <summary>A socket that has brought nothing in this long, not even a pong, is taken for dead.</summary>
        private const double SilenceMs = 6000;

        private readonly BitWriter writer = new BitWriter();
        private double heardAt, pingedAt;

        public double RoundTripMs { get; private set; }

        public void NoteHeard(double now) => heardAt = now;

        public bool IsDead(double now) => now - heardAt > SilenceMs;

        public bool IsDue(double now) => now - pingedAt >= PingMs;

        /// <summary>The pong brings its number back, which is the time in microseconds.</summary>
        public ReadOnlySpan<byte> Ping(double now) => writer.Start(ToGateway.Ping).Wide((long)((pingedAt = now) * 1000)).Written;

        public void NotePong(ReadOnlySpan<byte> message, double now)
        {
            var sample = Numbers.Clamp(now - ToClient.NumberIn(message) / 1000.0, 0, SilenceMs);
            RoundTripMs = RoundTripMs == 0 ? sample : (RoundTripMs + sample) / 2;
        }
    }
}
