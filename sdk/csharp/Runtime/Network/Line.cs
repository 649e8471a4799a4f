#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Shardless
{
    /// <summary>One socket to one gateway, which says hello as soon as it is open.</summary>
    internal sealed class Line
    {
        public readonly Uri Url;
        public readonly ISocket Socket;

        /// <summary>What came while it was only the target of a redirect. It is received first.</summary>
        public readonly Queue<byte[]> Held = new Queue<byte[]>();

        private readonly Value hello;

        public Line(Uri url, ISocket socket, Value hello) => (Url, Socket, this.hello) = (url, socket, hello);

        public bool HasOpened { get; private set; }

        /// <summary>True if it has closed. What came before that is then there to be received.</summary>
        public bool Poll()
        {
            var state = Socket.State;
            if (state == SocketState.Open && !HasOpened)
            {
                HasOpened = true;
                Socket.Send(Json.Write(hello).Prepend(ToGateway.Hello).ToArray());
            }
            return state == SocketState.Closed;
        }

        public bool TryReceive(out ReadOnlyMemory<byte> message)
        {
            if (Held.Count == 0) return Socket.TryReceive(out message);
            message = Held.Dequeue();
            return true;
        }

        public ShardlessException Failure()
        {
            var problem = HasOpened ? $"the connection to {Url} was lost" : $"could not connect to {Url}";
            return new ShardlessException(ErrorCode.Failed, string.IsNullOrEmpty(Socket.Problem) ? problem : $"{problem} ({Socket.Problem})");
        }
    }
}
