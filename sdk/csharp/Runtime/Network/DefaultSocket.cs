#nullable enable
using System;
using System.Buffers;
using System.Collections.Concurrent;
using System.IO;
using System.Net.WebSockets;
using System.Threading;
using System.Threading.Tasks;

namespace Shardless
{
    /// <summary>A <see cref="ClientWebSocket"/>. It stops reading while too much waits, so a paused game's memory does not grow.</summary>
    public sealed class DefaultSocket : ISocket
    {
        private const int MaxWaitingBytes = 1 << 20, MaxMessageBytes = 1 << 26;

        /// <summary>The least that a message's buffer takes.</summary>
        private const int LeastBytes = 512;
        private const int CloseMs = 1000;

        private readonly ConcurrentQueue<ArraySegment<byte>> received = new ConcurrentQueue<ArraySegment<byte>>();
        private readonly ConcurrentQueue<ArraySegment<byte>> unsent = new ConcurrentQueue<ArraySegment<byte>>();
        private readonly SemaphoreSlim hasRoom = new SemaphoreSlim(0), hasWork = new SemaphoreSlim(0);
        private readonly CancellationTokenSource abort = new CancellationTokenSource();
        private volatile SocketState state;
        private volatile bool isDisposed;
        private int waitingBytes;
        private byte[]? lent;

        /// <param name="url">A ws:// or wss:// address.</param>
        /// <param name="configure">Sets headers, a proxy or certificates.</param>
        public DefaultSocket(Uri url, Action<ClientWebSocketOptions>? configure = null) => Task.Run(() => RunAsync(url, configure));

        public SocketState State => state;
        public int CloseCode { get; private set; }
        public string? Problem { get; private set; }

        public void Send(ReadOnlySpan<byte> message)
        {
            if (state != SocketState.Open || isDisposed) return;
            var copy = ArrayPool<byte>.Shared.Rent(message.Length);
            message.CopyTo(copy);
            unsent.Enqueue(new ArraySegment<byte>(copy, 0, message.Length));
            hasWork.Release();
        }

        public bool TryReceive(out ReadOnlyMemory<byte> message)
        {
            if (lent != null) ArrayPool<byte>.Shared.Return(lent);
            var found = received.TryDequeue(out var next);
            (lent, message) = (next.Array, next);
            if (!found) return false;
            var left = Interlocked.Add(ref waitingBytes, -lent!.Length);
            if (left < MaxWaitingBytes && left + lent.Length >= MaxWaitingBytes) hasRoom.Release();
            return true;
        }

        /// <summary>What has been sent still goes out, and then a close, if that takes under a second.</summary>
        public void Dispose()
        {
            if (isDisposed) return;
            isDisposed = true;
            abort.CancelAfter(state == SocketState.Open ? CloseMs : 0);
            hasWork.Release();
        }

        private async Task RunAsync(Uri url, Action<ClientWebSocketOptions>? configure)
        {
            try
            {
                using var socket = new ClientWebSocket();
                configure?.Invoke(socket.Options);
                await socket.ConnectAsync(url, abort.Token).ConfigureAwait(false);
                state = SocketState.Open;
                _ = SendAllAsync(socket);
                await ReceiveAllAsync(socket).ConfigureAwait(false);
                CloseCode = (int)(socket.CloseStatus ?? 0);
            }
            catch (Exception error)
            {
                Problem = error.GetBaseException().Message;
            }
            state = SocketState.Closed;
            abort.Cancel();
        }

        private async Task ReceiveAllAsync(ClientWebSocket socket)
        {
            while (true)
            {
                while (Volatile.Read(ref waitingBytes) >= MaxWaitingBytes) await hasRoom.WaitAsync(abort.Token).ConfigureAwait(false);
                var (buffer, length) = (ArrayPool<byte>.Shared.Rent(LeastBytes), 0);
                for (var isWhole = false; !isWhole;)
                {
                    if (length == MaxMessageBytes) throw new IOException("a message is over 64 MiB");
                    if (length == buffer.Length) buffer = Doubled(buffer);
                    var result = await socket.ReceiveAsync(buffer.AsMemory(length), abort.Token).ConfigureAwait(false);
                    if (result.MessageType == WebSocketMessageType.Close) return;
                    (length, isWhole) = (length + result.Count, result.EndOfMessage);
                }
                Interlocked.Add(ref waitingBytes, buffer.Length);
                received.Enqueue(new ArraySegment<byte>(buffer, 0, length));
            }
        }

        private async Task SendAllAsync(ClientWebSocket socket)
        {
            try
            {
                while (true)
                {
                    await hasWork.WaitAsync(abort.Token).ConfigureAwait(false);
                    if (!unsent.TryDequeue(out var message)) break;
                    await socket.SendAsync(message, WebSocketMessageType.Binary, true, abort.Token).ConfigureAwait(false);
                    ArrayPool<byte>.Shared.Return(message.Array!);
                }
                await socket.CloseOutputAsync(WebSocketCloseStatus.NormalClosure, "", abort.Token).ConfigureAwait(false);
            }
            catch (Exception)
            {
                // Receiving fails too, once it has read what came before, and tells why.
            }
        }

        private static byte[] Doubled(byte[] buffer)
        {
            var larger = ArrayPool<byte>.Shared.Rent(2 * buffer.Length);
            buffer.CopyTo(larger, 0);
            ArrayPool<byte>.Shared.Return(buffer);
            return larger;
        }
    }
}
