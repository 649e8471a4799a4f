#nullable enable
using System;
using System.Collections.Generic;

namespace Shardless.Checks
{
    /// <summary>A socket whose other end is the test's. It notes all that the client does with it.</summary>
    internal sealed class PuppetSocket : ISocket
    {
        public readonly Queue<byte[]> Inbox = new();

        private readonly int id;
        private readonly List<Value> calls;

        public PuppetSocket(int id, List<Value> calls) => (this.id, this.calls) = (id, calls);

        public SocketState State { get; set; }
        public int CloseCode { get; set; }
        public string? Problem => null;

        public void Send(ReadOnlySpan<byte> message) => calls.Add(Value.List("send", id, Convert.ToHexString(message)));

        public bool TryReceive(out ReadOnlyMemory<byte> message)
        {
            var found = Inbox.TryDequeue(out var next);
            if (found) calls.Add(Value.List("took", id));
            message = next;
            return found;
        }

        public void Dispose() => calls.Add(Value.List("close", id));
    }
}
