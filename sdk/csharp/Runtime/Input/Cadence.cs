#nullable enable
using System;

namespace Shardless
{
    /// <summary>Decides whether the link is sound enough to be ACKed only now and then.</summary>
    internal sealed class Cadence
    {
        /// <summary>After a gap, the client says for this long that snapshots may be lost.</summary>
        private const double DoubtMs = 5000;

        /// <summary>A snapshot is late when it took this much longer than the quickest of the last while.</summary>
        private const double LateMs = 100, WhileMs = 4000;

        /// <summary>After a sign that its link is filling, the client ACKs every tick for this long.</summary>
        private const double UneasyMs = 2000;

        private double doubtUntil = double.NegativeInfinity, uneasyUntil = double.NegativeInfinity;

        /// <summary>A lag is a snapshot's arrival less its tick's time. These are the least of this while and of the one before, and the last.</summary>
        private double bestMs = double.PositiveInfinity, earlierBestMs = double.PositiveInfinity, lastMs = double.PositiveInfinity;
        private double turnsAt;

        public bool IsLossless(double now) => now >= doubtUntil;

        public bool IsCalm(double now) => now >= uneasyUntil;

        public void NoteGap(double now) => doubtUntil = now + DoubtMs;

        public void NoteSnapshot(double worldMs, bool isAfterSkip, double now)
        {
            var lagMs = now - worldMs;
            if (now >= turnsAt) (earlierBestMs, bestMs, turnsAt) = (bestMs, double.PositiveInfinity, now + WhileMs);
            bestMs = Math.Min(bestMs, lagMs);
            // A queue makes each later than the last. After a stall, all but the first are less late.
            if (isAfterSkip || (lastMs > Math.Min(bestMs, earlierBestMs) + LateMs && lagMs >= lastMs)) uneasyUntil = now + UneasyMs;
            lastMs = lagMs;
        }
    }
}
