#nullable enable
using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Text;
using System.Threading;

namespace Shardless.Checks
{
    /// <summary>Answers each line of JSON with another. The tests that ask are in TypeScript.</summary>
    internal static class Program
    {
        private static void Main()
        {
            // Nothing may depend on how a player's country writes numbers.
            CultureInfo.CurrentCulture = new CultureInfo("tr-TR");
            Console.InputEncoding = Console.OutputEncoding = new UTF8Encoding(false);
            Puppet? puppet = null;
            while (Console.ReadLine() is { } line)
            {
                Value answer;
                try
                {
                    var request = Json.Parse(line);
                    answer = request["do"].AsText() switch
                    {
                        "echo" => request,
                        "number" => Vectors.Number(request),
                        "field" => Vectors.FieldValue(request),
                        "session" => new Vectors().Session(request["messages"]),
                        "map" => Vectors.MapEdits(request["batches"]),
                        "corrupt" => Corrupt(request),
                        "flood" => Flood(request),
                        "start" => (puppet = new Puppet(request)).Frame(request),
                        _ => puppet!.Frame(request),
                    };
                }
                catch (Exception error)
                {
                    answer = Value.Record(("thrown", error.ToString()));
                }
                Console.WriteLine(answer);
            }
        }

        /// <summary>For each change of one message, the error that the client ends with.</summary>
        private static Value Corrupt(Value request) => Value.List(request["changes"].Items, change =>
        {
            var (socket, now) = (new PuppetSocket(0, new List<Value>()) { State = SocketState.Open }, 0.0);
            using var client = new Client("test", new ClientOptions { OpenSocket = _ => socket, Clock = () => now });
            client.ConnectAsync();
            client.Predict((self, _, _) => self.X++);
            _ = client.Drawn;
            var messages = request["messages"].Items.ToArray();
            messages[change["at"].AsLong()] = change["bytes"];
            foreach (var message in messages.Take((int)change["at"].AsLong() + 10))
            {
                socket.Inbox.Enqueue(Convert.FromHexString(message.AsText()));
                now += 30;
                client.Update();
            }
            return client.Error?.Code.ToString();
        });

        /// <summary>Leaves a real socket alone for a while, and then reads all that it is sent.</summary>
        private static Value Flood(Value request)
        {
            using var socket = new DefaultSocket(new Uri(request["url"].AsText()));
            var before = GC.GetTotalMemory(true);
            Thread.Sleep(1500);
            var (grown, count) = (GC.GetTotalMemory(true) - before, 0);
            for (var isClosed = false; !isClosed; Thread.Sleep(1))
            {
                isClosed = socket.State == SocketState.Closed;
                while (socket.TryReceive(out var message))
                {
                    if (message.Span[^1] == (byte)count) count++;
                }
            }
            return Value.Record(("grown", grown), ("count", count), ("closeCode", socket.CloseCode));
        }
    }
}
