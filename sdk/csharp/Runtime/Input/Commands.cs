#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;

namespace Shardless
{
    /// <summary>A session's commands, each kept until it is answered and the client's view shows its effect.</summary>
    internal sealed class Commands
    {
        private const int MaxInFlight = 64, MaxSettled = 256;

        /// <summary>A gateway takes 64 KiB, of which numbers may need the rest.</summary>
        private const int MaxPayloadBytes = 63 * 1024;

        /// <summary>Half of what a gateway allows. A message costs one, and one more for each KiB.</summary>
        private const double AllowancePerMs = 0.1, Burst = 750;

        private readonly Binding binding;
        private readonly Connection connection;
        private readonly Callbacks callbacks;
        private readonly BitWriter writer = new BitWriter();

        /// <summary>In order. Those with no number yet are last.</summary>
        private readonly List<Entry> waiting = new List<Entry>();

        /// <summary>Those that have asked another entity, and so hold up no others.</summary>
        private readonly List<Entry> asking = new List<Entry>();

        /// <summary>The numbers of those whose answers have come since the last command.</summary>
        private readonly List<long> settled = new List<long>();
        private long lastNumber;
        private double allowance = Burst, countedAt;

        public Commands(Binding binding, Connection connection, Callbacks callbacks) => (this.binding, this.connection, this.callbacks) = (binding, connection, callbacks);

        public Task<Value> Add(string name, Value payload, long afterInput, double viewTick, CancellationToken cancellation)
        {
            if (waiting.Count >= MaxInFlight) return Task.FromException<Value>(new ShardlessException(ErrorCode.Busy, $"{MaxInFlight} commands are waiting for their answers"));
            var entry = new Entry { Cancellation = cancellation, Command = { AfterInput = afterInput, ViewTick = viewTick, Payload = payload.IsNull ? Value.Record() : payload } };
            try
            {
                Bind(entry.Command, binding.Game.Command(name));
            }
            catch (ArgumentException error)
            {
                return Task.FromException<Value>(new ShardlessException(ErrorCode.Invalid, error.Message));
            }
            waiting.Add(entry);
            return entry.Completion.Task;
        }

        /// <summary>Sends, in order, those whose input has been sent, and no faster than a gateway takes them.</summary>
        public void Flush(long latestInput, double now)
        {
            Withdraw(asking);
            Withdraw(waiting);
            (allowance, countedAt) = (Math.Min(Burst, allowance + (now - countedAt) * AllowancePerMs), now);
            foreach (var entry in waiting)
            {
                if (entry.IsSent || entry.Answer != null) continue;
                var command = entry.Command;
                if (!connection.IsReady || command.AfterInput > latestInput || allowance < 1) return;
                if (command.Number == 0)
                {
                    command.Number = ++lastNumber;
                    command.Oldest = waiting[0].Command.Number;
                    command.Settled.AddRange(settled);
                    settled.Clear();
                }
                var bytes = command.Write(writer, binding.Wire);
                (allowance, entry.IsSent) = (allowance - 1 - bytes.Length / 1024, true);
                connection.Send(bytes);
            }
        }

        /// <summary>The world has another schema. A command that it can't take may have run under the old one.</summary>
        public void Rebind()
        {
            foreach (var entry in waiting.ToArray())
            {
                try
                {
                    Bind(entry.Command, entry.Command.Type);
                }
                catch (ArgumentException error)
                {
                    var isNumbered = entry.Command.Number > 0;
                    entry.Answer ??= new Answer { Error = isNumbered ? ErrorCode.Unknown : ErrorCode.Invalid, Reason = error.Message };
                    if (!isNumbered && waiting.Remove(entry)) Conclude(entry);
                }
            }
        }

        public void Reconnected()
        {
            foreach (var entry in asking.Concat(waiting))
            {
                if (entry.Answer?.IsPending == true) connection.Send(writer.Start(ToGateway.Reminder).Wide(entry.Command.Number).Written);
                entry.IsSent = false;
            }
        }

        public void Receive(ReadOnlySpan<byte> message)
        {
            var answer = Answer.Read(message, binding.Wire);
            var isFinalOfAsk = answer.HasAsked && !answer.IsPending;
            if (isFinalOfAsk && answer.Number <= lastNumber && !settled.Contains(answer.Number) && settled.Count < MaxSettled) settled.Add(answer.Number);
            var entry = waiting.Concat(asking).FirstOrDefault(each => answer.Number > 0 && each.Command.Number == answer.Number);
            if (entry == null || !(entry.Answer == null || (isFinalOfAsk && entry.Answer.IsPending))) return;
            answer.Result = Schema.Find(binding.Game.Results, entry.Command.Type.Path)?.Fit(answer.Result) ?? default(Value);
            entry.Answer = answer;
        }

        /// <summary>Concludes, in order, the commands whose effect the snapshot of this tick shows.</summary>
        public void Settle(long tick)
        {
            while (waiting.Count > 0 && waiting[0].Answer?.Tick <= tick)
            {
                if (waiting[0].Answer!.HasAsked) asking.Add(waiting[0]);
                else Conclude(waiting[0]);
                waiting.RemoveAt(0);
            }
            for (var i = 0; i < asking.Count; i++)
            {
                if (asking[i].Answer!.IsPending || asking[i].Answer!.Tick > tick) continue;
                Conclude(asking[i]);
                asking.RemoveAt(i--);
            }
        }

        /// <summary>The session is over.</summary>
        public void Abandon(ShardlessException error)
        {
            foreach (var entry in asking.Concat(waiting))
            {
                if (entry.Answer?.IsPending != false)
                {
                    entry.Answer = entry.Command.Number > 0
                        ? new Answer { Error = ErrorCode.Unknown, Reason = $"no answer came ({error.Message})" }
                        : new Answer { Error = error.Code, Reason = error.Reason };
                }
                Conclude(entry);
            }
            asking.Clear();
            waiting.Clear();
        }

        /// <summary>Gives the world a payload that was written for these fields.</summary>
        private void Bind(Command command, RecordField written)
        {
            var type = binding.Wire.Command(written.Path);
            var payload = type.Accept(type.Strip(written, command.Payload));
            type.Write(writer.Start(ToGateway.Command), payload);
            if (writer.Written.Length > MaxPayloadBytes) throw new ArgumentException($"{type.Path} is over {MaxPayloadBytes} bytes");
            (command.Type, command.Payload) = (type, payload);
        }

        /// <summary>Ends the wait for those that are cancelled. One that has been sent must keep its place.</summary>
        private void Withdraw(List<Entry> entries)
        {
            for (var i = 0; i < entries.Count; i++)
            {
                if (entries[i].IsConcluded || !entries[i].Cancellation.IsCancellationRequested) continue;
                Conclude(entries[i]);
                if (entries[i].Command.Number == 0) entries.RemoveAt(i--);
            }
        }

        private void Conclude(Entry entry)
        {
            if (entry.IsConcluded) return;
            entry.IsConcluded = true;
            var (answer, completion) = (entry.Answer, entry.Completion);
            callbacks.Later(() =>
            {
                if (answer?.IsPending != false) completion.TrySetCanceled(entry.Cancellation);
                else if (answer.Error is { } code) completion.SetException(new ShardlessException(code, answer.Reason == "" && code == ErrorCode.Unknown ? "its outcome was lost" : answer.Reason));
                else completion.SetResult(answer.Result);
            });
        }

        private sealed class Entry
        {
            public readonly Command Command = new Command();
            public readonly TaskCompletionSource<Value> Completion = new TaskCompletionSource<Value>();
            public CancellationToken Cancellation;
            public Answer? Answer;

            /// <summary>On the present connection.</summary>
            public bool IsSent;
            public bool IsConcluded;
        }
    }
}
