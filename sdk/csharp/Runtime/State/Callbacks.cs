#nullable enable
using System;
using System.Collections.Generic;
using System.Runtime.ExceptionServices;

namespace Shardless
{
    /// <summary>Calls the game's code. What that throws comes out at the end of an update, and not from the middle of a snapshot.</summary>
    internal sealed class Callbacks
    {
        private readonly List<Exception> thrown = new List<Exception>();
        private readonly Queue<Action> completions = new Queue<Action>();

        /// <summary>The game has disposed of the client.</summary>
        public bool IsMuted { get; set; }

        public void Call<A>(Action<A>? listener, A a)
        {
            try
            {
                if (!IsMuted) listener?.Invoke(a);
            }
            catch (Exception error)
            {
                Keep(error);
            }
        }

        public void Call<A, B>(Action<A, B>? listener, A a, B b, bool evenIfMuted = false)
        {
            try
            {
                if (!IsMuted || evenIfMuted) listener?.Invoke(a, b);
            }
            catch (Exception error)
            {
                Keep(error);
            }
        }

        public void Keep(Exception error) => thrown.Add(error);

        /// <summary>Completing a task runs whoever awaits it, so that waits for the end of the update.</summary>
        public void Later(Action complete) => completions.Enqueue(complete);

        public void Finish()
        {
            while (completions.Count > 0) completions.Dequeue()();
            if (thrown.Count == 0) return;
            var errors = thrown.ToArray();
            thrown.Clear();
            if (errors.Length == 1) ExceptionDispatchInfo.Capture(errors[0]).Throw();
            throw new AggregateException(errors);
        }
    }
}
