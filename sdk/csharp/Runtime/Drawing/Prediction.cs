#nullable enable
using System;
using System.Linq;

namespace Shardless
{
    /// <summary>Runs the avatar ahead of the server: its last known state, and then every input that the server has yet to apply.</summary>
    internal sealed class Prediction
    {
        /// <summary>A correction of more than this long at full speed, and two ticks at least, is a teleport, and is not smoothed.</summary>
        private const double TeleportMs = 100;

        private readonly Binding binding;
        private readonly Inputs inputs;
        private readonly Callbacks callbacks;
        private readonly PredictedAvatar self;
        private readonly InputFields input;
        private readonly Action<double> move;

        /// <summary>The avatar after the input that is numbered <see cref="through"/>.</summary>
        private Pose pose;
        private long through;

        /// <summary>The drawn avatar glides from one point to a goal, which it reaches when the next input is due.</summary>
        private Pose goal;
        private Point from;
        private double fromAt, dueAt;
        private FadingError error;

        /// <summary>The pose rests on an exact position.</summary>
        private bool isExact;
        private bool hasFailed;
        private int leaps;

        public Prediction(Binding binding, Inputs inputs, Callbacks callbacks, PredictedAvatar self, InputFields input, Action<double> move) =>
            (this.binding, this.inputs, this.callbacks, this.self, this.input, this.move) = (binding, inputs, callbacks, self, input, move);

        /// <summary>How often the server disagreed by more than the precision.</summary>
        public long Corrections { get; private set; }

        private bool IsReady => self.KindSchema != null;

        public void Reconcile(Entity known, Units units, in Header header, double now)
        {
            // A teleport is no mistake of the prediction's, and nothing leads to it.
            var follows = IsReady && known.CurrentTrack.Leaps == leaps && units == self.SpaceUnits;
            // What was predicted must be of the same input as what is about to be.
            if (follows) ApplyInputs();
            if (self.KindSchema != known.KindSchema) (self.Slots, pose.Slots, goal.Slots) = (known.Slots.ToArray(), known.Slots.ToArray(), known.Slots.ToArray());
            (self.Id, self.KindSchema, self.SpaceUnits, leaps) = (known.Id, known.KindSchema, units, known.CurrentTrack.Leaps);
            var (before, offset) = (pose.Point, header.Offset ?? default);
            pose.Set(known.CurrentTrack.FineAt(header.Tick) + new Point(offset.X, offset.Y, offset.Z), known.Slots);
            through = header.InputAck;
            ApplyInputs();

            var correction = follows ? pose.Point - before : default;
            if (isExact && correction.Length > Units.FinePerStep) Corrections++;
            isExact = header.Offset.HasValue;
            if (!follows || correction.Length > Math.Max(2, binding.Wire.TicksIn(TeleportMs)) * units.LongestStride)
            {
                goal.Set(pose.Point, pose.Slots);
                (from, fromAt, dueAt, error) = (pose.Point, now, now, default);
            }
            else if (correction.Length > 0)
            {
                (from, goal.Point) = (from + correction, goal.Point + correction);
                error.Absorb(before, pose.Point, now);
            }
        }

        /// <summary>Points the drawn avatar at its goal. Aiming where an input that has no number yet will lead is what answers a key at once.</summary>
        public void Aim(double now)
        {
            if (!IsReady) return;
            ApplyInputs();
            (from, fromAt) = (GlidedTo(now), now);
            // A little slack, so that a frame that is late does not make the avatar stop for a moment.
            dueAt = inputs.NextAt + binding.Wire.TickMs * (inputs.IsPending ? 1.2 : 0.2);
            goal.Set(pose.Point, pose.Slots);
            if (inputs.IsPending) Step(ref goal, inputs.Upcoming);
        }

        public void Draw(Entity entity, double now)
        {
            if (!IsReady) return;
            entity.Become(self.KindSchema);
            goal.Slots.CopyTo(entity.Slots, 0);
            entity.PutAt(GlidedTo(now) + error.At(now), self.SpaceUnits);
        }

        private Point GlidedTo(double now) => now >= dueAt ? goal.Point : from + (goal.Point - from) * ((now - fromAt) / (dueAt - fromAt));

        private void ApplyInputs()
        {
            for (var i = 0; i < inputs.Unacknowledged.Count; i++)
            {
                var each = inputs.Unacknowledged[i];
                if (each.Number <= through) continue;
                Step(ref pose, each.Values);
                through = each.Number;
            }
        }

        /// <summary>As on the server, a call that throws changes nothing.</summary>
        private void Step(ref Pose moved, Value[] values)
        {
            self.FinePoint = moved.Point;
            moved.Slots.CopyTo(self.Slots, 0);
            (input.GivenRecord, input.GivenValues) = (binding.Game.Input, values);
            try
            {
                move(1 / binding.Wire.TickRate);
                moved.Set(self.FinePoint, self.Slots);
            }
            catch (Exception thrown)
            {
                if (!hasFailed) callbacks.Keep(thrown);
                hasFailed = true;
            }
        }

        private struct Pose
        {
            public Point Point;
            public Value[] Slots;

            public void Set(in Point point, Value[] slots)
            {
                Point = point;
                slots.CopyTo(Slots, 0);
            }
        }
    }
}
