#nullable enable
using System;
using System.Collections.Generic;

namespace Shardless
{
    /// <summary>Works out which tick to draw: as late a one as lets the next snapshot nearly always arrive in time.</summary>
    internal sealed class Timeline
    {
        /// <summary>The delay covers the worst gap in this long, and among this many snapshots at least.</summary>
        private const double WindowMs = 5000;
        private const int LeastSnapshots = 10;

        /// <summary>The best case is that of this long, so that it soon follows a longer route.</summary>
        private const double BestWithinMs = 1000;
        private const double MarginTicks = 0.2;

        /// <summary>However bad the network, the delay stays within this of the best case, so that shots stay within the look-back.</summary>
        private const double MaxExtraMs = 150;

        /// <summary>Drawn time runs at most this much faster or slower than real time.</summary>
        private const double MaxSlew = 0.1;
        private const double SnapBeyondMs = 500;

        /// <summary>For each recent snapshot: its arrival, and that less the world time of the one before it.</summary>
        private readonly List<(double At, double Ms)> lags;
        private readonly double tickMs, most;
        private double lagMs = double.PositiveInfinity, readAt;
        private long latestTick = -1;

        public Timeline(double tickMs)
        {
            (this.tickMs, most) = (tickMs, Math.Max(LeastSnapshots, WindowMs / tickMs));
            lags = new List<(double, double)>((int)most + 1);
        }

        /// <summary>The gap before one in another space says nothing of the network.</summary>
        public void Observe(long tick, double now, bool hasMoved)
        {
            var follows = tick > latestTick && (tick - latestTick) * tickMs < 10 * SnapBeyondMs;
            if (!follows) lags.Clear();
            lags.Add((now, now - (follows && !hasMoved && latestTick >= 0 ? latestTick : tick - 1) * tickMs));
            while (lags.Count > most || (lags.Count > LeastSnapshots && lags[0].At < now - WindowMs)) lags.RemoveAt(0);
            latestTick = tick;
        }

        /// <summary>The fractional tick to draw now. It goes back only if the world's clock has jumped.</summary>
        public double TickAt(double now)
        {
            var (worstMs, bestMs) = (double.NegativeInfinity, double.PositiveInfinity);
            for (var i = 0; i < lags.Count; i++)
            {
                worstMs = Math.Max(worstMs, lags[i].Ms);
                if (lags.Count - i <= LeastSnapshots || lags[lags.Count - 1].At - lags[i].At <= BestWithinMs) bestMs = Math.Min(bestMs, lags[i].Ms);
            }
            var target = Math.Min(worstMs, bestMs + MaxExtraMs) + MarginTicks * tickMs;
            var slew = (now - readAt) * MaxSlew;
            lagMs = Math.Abs(target - lagMs) > SnapBeyondMs ? target : lagMs + Numbers.Clamp(target - lagMs, -slew, slew);
            readAt = now;
            return (now - lagMs) / tickMs;
        }
    }
}
