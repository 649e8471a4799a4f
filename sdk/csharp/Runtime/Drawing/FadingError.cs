#nullable enable
using System;

namespace Shardless
{
    /// <summary>The gap between where something was drawn and where it proved to be, which fades and does not jump.</summary>
    internal struct FadingError
    {
        /// <summary>It shrinks to about a third in this time.</summary>
        private const double FadeMs = 100;

        private Point error;
        private double? since;

        public void Absorb(in Point was, in Point truth, double now) => (error, since) = (At(now) + (was - truth), now);

        public readonly Point At(double now) => since.HasValue ? error * Math.Exp((since.Value - now) / FadeMs) : default;
    }
}
