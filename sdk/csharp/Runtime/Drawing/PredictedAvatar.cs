#nullable enable
using System;

namespace Shardless
{
    /// <summary>
    /// The avatar as a movement function changes it. What is set is rounded and checked as on the server.
    /// The generated subclass has a property for each field.
    /// </summary>
    public class PredictedAvatar
    {
        internal KindSchema KindSchema = null!;
        internal Units SpaceUnits = null!;
        internal Point FinePoint;
        internal Value[] Slots = Array.Empty<Value>();

        public long Id { get; internal set; }

        public double X
        {
            get => SpaceUnits.X.FromFine(FinePoint.X);
            set => FinePoint = new Point(SpaceUnits.X.ToFine(value), FinePoint.Y, FinePoint.Z);
        }

        public double Y
        {
            get => SpaceUnits.Y.FromFine(FinePoint.Y);
            set => FinePoint = new Point(FinePoint.X, SpaceUnits.Y.ToFine(value), FinePoint.Z);
        }

        public double Z
        {
            get => SpaceUnits.Z.FromFine(FinePoint.Z);
            set => FinePoint = new Point(FinePoint.X, FinePoint.Y, SpaceUnits.Z.ToFine(value));
        }

        /// <summary>A field by its name in the schema. A map can't be set.</summary>
        public Value this[string name]
        {
            get => ReadSlot(KindSchema.All.Require(name));
            set => WriteSlot(KindSchema.All.Require(name), value);
        }

        protected Value ReadSlot(int slot) => Slots[slot];

        protected void WriteSlot(int slot, Value value) => Slots[slot] = KindSchema.All.Fields[slot].Accept(value);
    }
}
