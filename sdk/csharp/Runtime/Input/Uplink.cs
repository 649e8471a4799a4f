#nullable enable
using System;

namespace Shardless
{
    /// <summary>Decides when inputs are numbered, and when updates go up.</summary>
    internal sealed class Uplink
    {
        /// <summary>After a stall, the inputs of this long are made up for. The zone has guessed them meanwhile.</summary>
        private const double CatchUpMs = 250;

        /// <summary>While the input stays the same, updates may be this far apart.</summary>
        private const double QuietMs = 300;

        /// <summary>An update that would be larger repeats fewer inputs.</summary>
        private const int UsualBytes = 1100;

        private readonly Binding binding;
        private readonly Inputs inputs;
        private readonly Connection connection;
        private readonly Presentation presentation;
        private readonly Cadence cadence = new Cadence();
        private readonly BitWriter writer = new BitWriter();
        private History history = null!;
        private int gaps;
        private bool isRunning;
        private double shownAt, updatedAt, inputChangedAt = double.NegativeInfinity;

        /// <summary>What the last update said: its newest input, whether it predicts, and that the next may be a while.</summary>
        private long saidInput;
        private bool saidPredicting, saidQuiet;

        public Uplink(Binding binding, Inputs inputs, Connection connection, Presentation presentation) =>
            (this.binding, this.inputs, this.connection, this.presentation) = (binding, inputs, connection, presentation);

        private int QuietTicks => binding.Wire.TicksIn(QuietMs);

        public void Restart(History next) => (history, gaps, saidQuiet) = (next, 0, false);

        /// <summary>Until the next snapshot.</summary>
        public void Pause() => isRunning = false;

        public void NoteProbe() => saidQuiet = false;

        public void NoteSnapshot(in Header header, bool isAfterLoss, double now)
        {
            shownAt = now;
            inputs.Observe(header, isAfterLoss, connection.RoundTripMs);
            cadence.NoteSnapshot(header.Tick * binding.Wire.TickMs, isAfterLoss, now);
            if (!isRunning) (isRunning, inputs.NextAt) = (true, now);
        }

        /// <summary>Sends an update if what has just come can't wait for the next input.</summary>
        public void NoteMessage(bool isSnapshot, double now)
        {
            var isFirstGap = history.Gaps > gaps && cadence.IsLossless(now);
            if (history.Gaps > gaps) cadence.NoteGap(now);
            gaps = history.Gaps;
            var isLate = now - updatedAt > (saidQuiet ? QuietTicks + 1 : 2) * binding.Wire.TickMs + 1;
            // One that is due goes at the end of this frame, with all that has come in it.
            if (isFirstGap || (isLate && !isRunning) || (isSnapshot && inputs.NextAt - now >= Update.MaxHeldMs)) Send(now);
        }

        /// <summary>A command must find the inputs before it at the zone.</summary>
        public void BeforeCommand(double now)
        {
            if (connection.IsReady && saidQuiet && saidInput < inputs.Latest) Send(now);
        }

        public void Poll(double now)
        {
            if (!isRunning || now < inputs.NextAt) return;
            var (tickMs, roundTripMs) = (binding.Wire.TickMs, connection.RoundTripMs);
            var (changed, viewTick) = (inputs.Changed, Math.Max(0, presentation.ViewTick));
            inputs.NextAt = Math.Max(inputs.NextAt, now - Math.Min(CatchUpMs, (inputs.Repeated - 1) * tickMs));
            // A change of input ends the zone's guesses, which snapshots show only a round trip later.
            if (now - inputChangedAt > roundTripMs + 2 * tickMs) inputs.OvertakeGuesses((int)Math.Ceiling(roundTripMs / tickMs), viewTick);
            while (inputs.NextAt <= now) inputs.Next(viewTick);
            if (inputs.Changed > changed) inputChangedAt = now;
            var hasNews = inputs.Changed > saidInput || presentation.IsPredicting != saidPredicting;
            if (hasNews || !saidQuiet || !MayBeQuiet(now) || inputs.Latest - saidInput >= QuietTicks) Send(now);
        }

        /// <summary>An input that has just changed is followed by one more, so that a late one is noticed.</summary>
        private bool MayBeQuiet(double now) => inputs.Changed < inputs.Latest && cadence.IsLossless(now) && cadence.IsCalm(now);

        private void Send(double now)
        {
            (updatedAt, saidInput, saidPredicting, saidQuiet) = (now, inputs.Latest, presentation.IsPredicting, MayBeQuiet(now));
            var update = new Update
            {
                Ticks = history.AckTicks(),
                HeldMs = now - shownAt,
                Probed = history.Probed,
                IsPredicting = saidPredicting,
                IsLossless = cadence.IsLossless(now),
                IsQuiet = saidQuiet,
            };
            if (update.IsLossless) history.NoteAckArrives();
            var bytes = update.Write(writer, binding.Wire.Input, inputs.Unacknowledged, inputs.Repeated);
            connection.Send(bytes.Length <= UsualBytes ? bytes : update.Write(writer, binding.Wire.Input, inputs.Unacknowledged, Inputs.LeastPerUpdate / 2));
        }
    }
}
