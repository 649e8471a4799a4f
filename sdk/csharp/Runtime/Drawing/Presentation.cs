#nullable enable
using System;

namespace Shardless
{
    /// <summary>What the player sees, as opposed to what the client knows. It costs next to nothing until it is used.</summary>
    internal sealed class Presentation
    {
        public readonly DrawnEntities Drawn;

        private readonly EntitiesInView entities;
        private readonly Inputs inputs;
        private readonly Interpolation interpolation;
        private Prediction? prediction;
        private Header latest;

        /// <summary>The inputs' revision that the prediction is aimed at.</summary>
        private long aimed = -1;
        private bool isReconciled;

        public Presentation(Binding binding, EntitiesInView entities, Inputs inputs, DrawnEntities drawn)
        {
            (this.entities, this.inputs, Drawn) = (entities, inputs, drawn);
            interpolation = new Interpolation(binding, entities);
        }

        /// <summary>The game has asked for the drawing.</summary>
        public bool IsUsed { get; set; }

        public bool IsPredicting => prediction != null;

        public long Corrections => prediction?.Corrections ?? 0;

        /// <summary>The tick that the player is looking at.</summary>
        public double ViewTick => interpolation.Tick ?? entities.Tick;

        public void Predict(Prediction next) => (prediction, isReconciled) = (next, false);

        public void NoteSnapshot(in Header header, double now)
        {
            (latest, isReconciled) = (header, false);
            interpolation.NoteSnapshot(now);
            if (IsUsed) Drawn.NoteSnapshot(interpolation.OldestTick);
        }

        /// <summary>Once a frame, however many snapshots it has brought.</summary>
        public void Draw(double now)
        {
            if (!(entities.Self is { } self)) return;
            if (!isReconciled) prediction?.Reconcile(self, entities.Units, latest, now);
            if (!isReconciled || aimed != inputs.Revision) prediction?.Aim(now);
            (isReconciled, aimed) = (true, inputs.Revision);
            if (!IsUsed) return;

            interpolation.Draw(now);
            if (interpolation.Figures.TryGetValue(self.Id, out var figure) && figure.Entity.Kind == self.Kind)
            {
                // What only its owner sees is not delayed.
                figure.Entity.Become(self.KindSchema);
                var first = self.KindSchema.Public.Count;
                Array.Copy(self.Slots, first, figure.Entity.Slots, first, self.Slots.Length - first);
                prediction?.Draw(figure.Entity, now);
            }
            Drawn.Show(interpolation.Figures, ViewTick, now);
        }
    }
}
