#nullable enable
using System;
using System.Collections.Generic;

namespace Shardless
{
    /// <summary>What a client sends each tick.</summary>
    internal struct Update
    {
        /// <summary>An ACK that was held for longer says this.</summary>
        public const int MaxHeldMs = 255;

        private const int ViewSteps = 16;

        public List<long> Ticks;
        public double HeldMs;
        public long Probed;
        public bool IsPredicting, IsLossless, IsQuiet;

        public static long Sixteenths(double viewTick) => (long)Numbers.Round(Math.Max(0, viewTick) * ViewSteps);

        /// <summary>With the latest few of these inputs.</summary>
        public readonly ReadOnlySpan<byte> Write(BitWriter writer, RecordField record, List<NumberedInput> inputs, int most)
        {
            writer.Start(ToGateway.Update).Golomb(Ticks.Count, 1);
            for (var i = 0; i < Ticks.Count; i++)
            {
                if (i == 0) writer.Wide(Ticks[i]);
                else writer.Golomb(Ticks[i - 1] - Ticks[i] - 1, 0);
            }
            var first = Math.Max(0, inputs.Count - most);
            writer.Bits((long)Numbers.Clamp(HeldMs, 0, MaxHeldMs), 8).Wide(Probed).Flag(IsPredicting).Golomb(inputs.Count - first, 1);
            for (var i = first; i < inputs.Count; i++)
            {
                var input = inputs[i];
                if (i == first) writer.Wide(input.Number).Wide(Sixteenths(input.ViewTick));
                else
                {
                    var before = inputs[i - 1];
                    writer.Golomb(input.Number - before.Number - 1, 0).Signed(Sixteenths(input.ViewTick) - Sixteenths(before.ViewTick) - ViewSteps, 0);
                    writer.Flag(input.Sent == before.Sent);
                    if (input.Sent == before.Sent) continue;
                }
                record.WriteAll(writer, input.Sent);
            }
            return writer.Flag(IsLossless).Flag(IsQuiet).Written;
        }
    }
}
