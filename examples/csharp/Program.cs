#nullable enable
using System;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Demo;
using Shardless;

namespace Example
{
    /// <summary>Plays the demo: it walks round the camp, greets whoever is near, and shoots at wolves.</summary>
    internal static class Program
    {
        private const int FrameMs = 16;
        private const double CampX = 200, CampY = 200, Radius = 6, WalkSpeed = 9;

        private static int Main(string[] urls)
        {
            var isStopping = false;
            Console.CancelKeyPress += (_, press) => press.Cancel = isStopping = true;
            using var client = new GameClient(urls.Length > 0 ? urls : new[] { "ws://localhost:7700" }, new ClientOptions { Params = new JoinParams { Name = "Sharp" } });
            client.StatusChanged += (status, error) => Console.WriteLine($"{status} {error?.Message}");
            client.Patched += isOutdated => Console.WriteLine(isOutdated ? "Patched, and this build is outdated" : "Patched");
            client.Events.Said += (said, from) => Console.WriteLine($"{(client.Entities.Get(from.Id) as Player)?.Name} says: {said.Text}");
            client.Predict(Move);

            // An engine has this loop. Whatever the game awaits goes on from within Update.
            var game = PlayAsync(client);
            while (!isStopping && client.Status != ClientStatus.Closed && !game.IsCompleted)
            {
                if (client.Drawn.Count > 0) Steer(client);
                client.Update();
                Thread.Sleep(FrameMs);
            }
            Console.WriteLine($"{client.Stats.Snapshots} snapshots in {client.Stats.BytesReceived} bytes, {client.Stats.Corrections} corrections");
            var failure = client.Error ?? game.Exception?.GetBaseException();
            if (!isStopping) Console.Error.WriteLine(failure?.Message);
            return isStopping ? 0 : 1;
        }

        /// <summary>What the demo's own rule does, where there is no obstacle.</summary>
        private static void Move(PredictedSelf self, GameInput input, double dt)
        {
            var push = Math.Min(1, Math.Sqrt(input.Dx * input.Dx + input.Dy * input.Dy));
            if (push == 0) return;
            var angle = Math.Atan2(input.Dy, input.Dx);
            self.X += Math.Cos(angle) * push * WalkSpeed * dt;
            self.Y += Math.Sin(angle) * push * WalkSpeed * dt;
            self.Facing = angle;
        }

        private static void Steer(GameClient client)
        {
            var self = client.Drawn.Get(client.Self.Id) ?? client.Self;
            var ahead = Math.Atan2(self.Y - CampY, self.X - CampX) + 0.5;
            var angle = Math.Atan2(CampY + Radius * Math.Sin(ahead) - self.Y, CampX + Radius * Math.Cos(ahead) - self.X);
            client.Input.Dx = Math.Cos(angle);
            client.Input.Dy = Math.Sin(angle);
        }

        private static async Task PlayAsync(GameClient client)
        {
            await client.ConnectAsync();
            for (var round = 1; ; round++)
            {
                await client.SayAsync($"Hello {round}");
                if (client.Drawn.OfType<Wolf>().FirstOrDefault() is { } wolf)
                {
                    try
                    {
                        var shot = await client.ShootAsync(Math.Atan2(wolf.Y - client.Self.Y, wolf.X - client.Self.X));
                        if (shot.Hit != null) Console.WriteLine($"Hit {shot.Hit}");
                    }
                    catch (ShardlessException error) when (error.Code == ErrorCode.Rejected)
                    {
                        Console.WriteLine(error.Reason);
                    }
                }
                await TicksAsync(client, 10);
            }
        }

        /// <summary>In a console program, Task.Delay would go on in another thread.</summary>
        private static Task TicksAsync(Client client, int count)
        {
            var done = new TaskCompletionSource();
            void Count(long _)
            {
                if (--count > 0) return;
                client.SnapshotApplied -= Count;
                done.SetResult();
            }
            client.SnapshotApplied += Count;
            return done.Task;
        }
    }
}
