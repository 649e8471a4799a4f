#nullable enable

namespace Shardless
{
    public struct ClientStats
    {
        /// <summary>It includes the wait for the next frame.</summary>
        public double RoundTripMs { get; internal set; }

        /// <summary>Payload bytes, without the transport's headers.</summary>
        public long BytesReceived { get; internal set; }
        public long Snapshots { get; internal set; }
        public long FullSnapshots { get; internal set; }

        /// <summary>Ticks for which no snapshot was applied.</summary>
        public long LostSnapshots { get; internal set; }

        /// <summary>The age of the latest delta's baseline.</summary>
        public long BaselineAgeTicks { get; internal set; }

        /// <summary>How often the server put the predicted avatar right by more than the precision.</summary>
        public long Corrections { get; internal set; }
    }
}
