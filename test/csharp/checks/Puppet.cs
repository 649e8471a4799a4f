#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;

namespace Shardless.Checks
{
    /// <summary>A client whose clock, sockets and game are the test's. It tells what its listeners hear.</summary>
    internal sealed class Puppet
    {
        private readonly List<Value> calls = new(), log = new();
        private readonly List<PuppetSocket> sockets = new();
        private readonly List<TaskCompletionSource<string>> tokens = new();
        private readonly Dictionary<string, CancellationTokenSource> cancellations = new();
        private readonly Client client;
        private double now;

        public Puppet(Value start)
        {
            now = start["now"].AsDouble();
            var options = new ClientOptions { Token = start["token"].IsNull ? null : start["token"].AsText(), Params = start["params"], Clock = () => now, Random = new Random(1), OpenSocket = Open };
            if (start["asksForTokens"].AsBool()) options.GetToken = AskForToken;
            var urls = new[] { "ws://test" };
            var schema = start["schema"].IsNull ? null : new ClientSchema(start["schema"].AsText(), start["version"].AsLong());
            client = start["typed"].AsBool() ? new Town.GameClient(urls, options) : new Client(urls, options, schema, new(), new(), new());
            client.StatusChanged += (status, error) => Log("status", status.ToString(), error?.Code.ToString());
            client.SnapshotApplied += tick => Log("snapshot", tick, Value.List(client.Entities, Plain));
            client.SpaceChanged += space => Log("space", space.Name, space.Key);
            client.Patched += isOutdated => Log("schema", isOutdated);
            client.Entities.Changed += (entity, changes) => Log("change", entity.Id, Plain(changes));
            client.Watched.Changed += (entity, changes) => Log("watched change", Plain(entity), Plain(changes));
            foreach (var (prefix, set) in new (string, EntitySet)[] { ("", client.Entities), ("watched ", client.Watched), ("drawn ", client.Drawn) })
            {
                set.Entered += entity => Log($"{prefix}enter", Plain(entity));
                set.Left += (entity, reason) => Log($"{prefix}leave", Plain(entity), reason.ToString());
            }
            foreach (var (what, source) in new[] { ("event", client.Events), ("drawn event", client.DrawnEvents) })
            {
                source.Received += (name, payload, from) => Log(what, name, payload, from.Key == null ? from.Id : Value.List(from.Kind, from.Key));
            }
            Await("connect", async cancellation =>
            {
                await client.ConnectAsync(cancellation);
                return default;
            });
        }

        public Value Frame(Value request)
        {
            now = request["now"].AsDouble();
            foreach (var action in request["actions"].Items) Act(action.Items[0].AsText(), action.Items[1], action.Items.ElementAtOrDefault(2));
            try
            {
                client.Update();
            }
            catch (NotSupportedException error)
            {
                Log("thrown", error.Message);
            }
            var stats = client.Stats;
            var answer = Value.Record(
                ("calls", Value.List(calls.ToArray())),
                ("log", Value.List(log.ToArray())),
                ("drawn", Value.List(client.Drawn, Plain)),
                ("viewTick", client.ViewTick),
                ("corrections", stats.Corrections),
                ("roundTripMs", stats.RoundTripMs),
                ("counts", Value.List(stats.Snapshots, stats.FullSnapshots, stats.LostSnapshots, stats.BaselineAgeTicks)));
            calls.Clear();
            log.Clear();
            return answer;
        }

        private static Value Plain(Entity entity)
        {
            var head = entity is KeyedEntity keyed ? Value.Record(("key", keyed.Key)) : Value.Record(("id", entity.Id), ("x", entity.X), ("y", entity.Y), ("z", entity.Z));
            return Value.Record(head.With("kind", entity.Kind).Fields.Concat(entity.KindSchema.All.Names.Select(name => (name, entity[name]))).ToArray());
        }

        private static Value Plain(Changes changes) =>
            Value.Record(Enumerable.Range(0, changes.Count).Select(i => (changes[i], Value.List(changes.KeysOf(changes[i]).ToArray()))).ToArray());

        private void Act(string name, Value a, Value b)
        {
            var index = (int)a.AsLong();
            if (name == "opened") sockets[index].State = SocketState.Open;
            if (name == "message") sockets[index].Inbox.Enqueue(Convert.FromHexString(b.AsText()));
            if (name == "closed") (sockets[index].State, sockets[index].CloseCode) = (SocketState.Closed, (int)b.AsLong());
            if (name == "input") client.Input[a.AsText()] = b;
            if (name == "command") Await(a.AsText(), cancellation => client.CommandAsync(b["name"].AsText(), b["payload"], cancellation));
            if (name == "cancel") cancellations[a.AsText()].Cancel();
            if (name == "token" && b.IsNull) tokens[index].SetException(new TimeoutException("the login service is down"));
            if (name == "token" && !b.IsNull) tokens[index].SetResult(b.AsText());
            if (name == "predict") client.Predict((self, input, _) => self.X += a.AsDouble() * input["dx"].AsDouble());
            if (name == "throw") client.Entities.Changed += (_, _) => throw new NotSupportedException("the game's own");
            if (name == "listen") client.Entities.Changed += (_, _) => Log("heard");
            if (name == "dispose") client.Entities.Changed += (_, _) => client.Dispose();
            if (name == "typed") Await("typed", _ => TypedGame.PlayAsync((Town.GameClient)client));
        }

        private async void Await(string name, Func<CancellationToken, Task<Value>> start)
        {
            try
            {
                Log("done", name, await start((cancellations[name] = new()).Token), client.Tick);
            }
            catch (ShardlessException error)
            {
                Log("failed", name, error.Code.ToString(), error.Reason);
            }
            catch (Exception error)
            {
                Log("failed", name, error is OperationCanceledException ? "cancelled" : error.ToString());
            }
        }

        private ISocket Open(Uri url)
        {
            calls.Add(Value.List("open", sockets.Count, url.OriginalString));
            sockets.Add(new PuppetSocket(sockets.Count, calls));
            return sockets[^1];
        }

        private Task<string> AskForToken()
        {
            Log("token", tokens.Count);
            tokens.Add(new());
            return tokens[^1].Task;
        }

        private void Log(params Value[] entry) => log.Add(Value.List(entry));
    }
}
