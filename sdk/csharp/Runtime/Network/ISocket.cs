#nullable enable
using System;

namespace Shardless
{
    public enum SocketState { Connecting, Open, Closed }

    /// <summary>A WebSocket that is polled. The client calls it only from the game's own thread, and none of it may block or throw.</summary>
    public interface ISocket : IDisposable
    {
        /// <summary>Messages that came before it closed can still be received.</summary>
        SocketState State { get; }

        /// <summary>The close code, or 0 if there was none.</summary>
        int CloseCode { get; }

        /// <summary>Why it failed, for an error's message, or null.</summary>
        string? Problem { get; }

        /// <summary>Sends one binary message. It must copy the bytes if it keeps them.</summary>
        void Send(ReadOnlySpan<byte> message);

        /// <summary>Takes the next whole message, which need stay good only until the next call.</summary>
        bool TryReceive(out ReadOnlyMemory<byte> message);
    }
}
