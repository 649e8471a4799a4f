#nullable enable
using System;

namespace Shardless
{
    /// <summary>Times the inputs, so that a few of them wait at the zone and no more.</summary>
    internal sealed class Pace
    {
        /// <summary>The pace is judged over this long, and over this many ticks at least.</summary>
        private const double WindowMs = 1000;
        private const int LeastWindowTicks = 5;

        /// <summary>A tick is stretched or shrunk by at most this share.</summary>
        private const double MaxDilation = 0.2;

        /// <summary>How many windows a lost snapshot keeps the client careful.</summary>
        private const int LossyWindows = 5;

        /// <summary>What the client gains after a window in which no input was on time.</summary>
        private const double HasteMs = 50;

        /// <summary>Of the inputs that the round trip does not explain, this many are in the gateway or are meant to wait.</summary>
        private const int UsualSurplus = 5;
        private const int MaxLead = 7;

        private double owedMs;

        /// <summary>The last input whose time was changed. Snapshots that are older say nothing of the present pace.</summary>
        private long changedInput;
        private long? windowFrom;
        private int leastLead, mostLead, lossyWindows;
        private double leastSurplus;

        /// <summary>The time from the latest input to the next.</summary>
        public double Interval(long latest, double tickMs)
        {
            var paid = Numbers.Clamp(owedMs, -MaxDilation * tickMs, MaxDilation * tickMs);
            owedMs -= paid;
            if (paid != 0) changedInput = latest;
            return tickMs + paid;
        }

        /// <summary>The surplus is how many more inputs are unacknowledged than the round trip explains.</summary>
        public void Observe(in Header header, bool isAfterLoss, double surplus, Schema schema)
        {
            if (isAfterLoss) lossyWindows = LossyWindows;
            if (owedMs != 0 || header.InputAck <= changedInput) return;
            if (windowFrom == null) (windowFrom, leastLead, mostLead, leastSurplus) = (header.Tick, MaxLead, 0, surplus);
            leastLead = Math.Min(leastLead, header.InputLead);
            mostLead = Math.Max(mostLead, header.InputLead);
            leastSurplus = Math.Min(leastSurplus, surplus);
            // A world that was started afresh has earlier ticks.
            if (Math.Abs(header.Tick - windowFrom.Value) + 1 < Math.Max(LeastWindowTicks, schema.TicksIn(WindowMs))) return;

            var wanted = lossyWindows-- > 0 ? 2 : 1;
            double excess = leastLead - Math.Clamp(leastLead, wanted, wanted + 1);
            // The lead's few bits can't say how long a long queue is.
            if (leastLead == MaxLead) excess = Math.Max(excess, Math.Floor(leastSurplus) - UsualSurplus);
            if (mostLead == 0) excess = Math.Min(excess, -schema.TicksIn(HasteMs));
            (owedMs, windowFrom) = (excess * schema.TickMs, null);
        }
    }
}
