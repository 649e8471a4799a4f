#nullable enable
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;

namespace Shardless.Bench
{
    /// <summary>Times whole updates of a client, each of which takes one recorded message.</summary>
    internal static class Program
    {
        private static void Main(string[] arguments)
        {
            var recordings = File.ReadAllLines(arguments[0]).Select(line => line.Split(' ').Select(Convert.FromHexString).ToArray()).ToArray();
            var (warmUp, rounds) = (int.Parse(arguments[1]), int.Parse(arguments[2]));
            var micros = new List<Value>();
            double sum = 0, calmTicks = 0, calmBytes = 0;
            // A last round counts bytes, which would disturb the timing.
            for (var round = 0; round <= rounds; round++)
            {
                var (watch, count) = (new Stopwatch(), 0);
                sum = 0;
                foreach (var messages in recordings)
                {
                    var (socket, now, enters) = (new Playback(), 0.0, 0);
                    using var client = new Client("ws://recorded", new ClientOptions { OpenSocket = _ => socket, Clock = () => now });
                    client.Entities.Entered += _ => (sum, enters) = (sum + 1, enters + 1);
                    client.Entities.Changed += (_, _) => sum++;
                    client.Entities.Left += (_, _) => sum++;
                    client.ConnectAsync();
                    for (var i = 0; i < messages.Length; i++)
                    {
                        if (i == warmUp) watch.Start();
                        if (ToClient.IsSnapshot(messages[i][0])) now += 50;
                        (socket.Next, enters) = (messages[i], 0);
                        var before = round == rounds ? GC.GetAllocatedBytesForCurrentThread() : 0;
                        client.Update();
                        if (round == rounds && i >= warmUp && enters == 0) (calmBytes, calmTicks) = (calmBytes + (GC.GetAllocatedBytesForCurrentThread() - before), calmTicks + 1);
                    }
                    watch.Stop();
                    count += messages.Length - warmUp;
                    foreach (var entity in client.Entities) sum += entity.X + entity.Y;
                }
                if (round < rounds) micros.Add(watch.Elapsed.TotalMicroseconds / count);
            }
            Console.WriteLine(Value.Record(("micros", Value.List(micros.ToArray())), ("sum", sum), ("calmTicks", calmTicks), ("calmBytes", calmBytes)));
        }

        private sealed class Playback : ISocket
        {
            public byte[]? Next;

            public SocketState State => SocketState.Open;
            public int CloseCode => 0;
            public string? Problem => null;

            public void Send(ReadOnlySpan<byte> message) { }

            public bool TryReceive(out ReadOnlyMemory<byte> message)
            {
                (message, Next) = (Next, null);
                return !message.IsEmpty;
            }

            public void Dispose() { }
        }
    }
}
