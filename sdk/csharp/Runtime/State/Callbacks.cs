#nullable enable
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.ExceptionServices;

namespace Shardless
{
    /// <summary>Calls the game's code. What that throws comes out at the end of an update, and not from the middle of a snapshot.</summary>
    internal sealed class Callbacks
    {
        private readonly List<Exception> thrown = new List<Exception>();
        private readonly Queue<Action> completions = new Queue<Action>();

        /// <summary>Taking a delegate apart allocates, so it is done once.</summary>
        private readonly ConditionalWeakTable<Delegate, Delegate[]> lists = new ConditionalWeakTable<Delegate, Delegate[]>();

        /// <summary>The game has disposed of the client.</summary>
        public bool IsMuted { get; set; }

        /// <summary>Whoever has awaited a task is being run.</summary>
        public bool IsFinishing { get; private set; }

        public void Call<A>(Action<A>? listeners, A a) => CallEach(listeners, a, (listener, given) => listener(given), false);

        public void Call<A, B>(Action<A, B>? listeners, A a, B b, bool evenIfMuted = false) =>
            CallEach(listeners, (a, b), (listener, given) => listener(given.a, given.b), evenIfMuted);

        public void Call<A, B, C>(Action<A, B, C>? listeners, A a, B b, C c) =>
            CallEach(listeners, (a, b, c), (listener, given) => listener(given.a, given.b, given.c), false);

        /// <summary>Only the first call for the same listeners allocates.</summary>
        public Delegate[] ListOf(Delegate? listeners) => listeners == null ? Array.Empty<Delegate>() : lists.GetValue(listeners, all => all.GetInvocationList());

        public void Keep(Exception error) => thrown.Add(error);

        /// <summary>Completing a task runs whoever awaits it, so that waits for the end of the update.</summary>
        public void Later(Action complete) => completions.Enqueue(complete);

        public void Finish()
        {
            IsFinishing = true;
            while (completions.Count > 0) completions.Dequeue()();
            IsFinishing = false;
            if (thrown.Count == 0) return;
            var errors = thrown.ToArray();
            thrown.Clear();
            if (errors.Length == 1) ExceptionDispatchInfo.Capture(errors[0]).Throw();
            throw new AggregateException(errors);
        }

        /// <summary>One by one, so that one that throws or disposes of the client is no other's concern.</summary>
        private void CallEach<TListener, TArguments>(TListener? listeners, TArguments arguments, Action<TListener, TArguments> call, bool evenIfMuted)
            where TListener : Delegate
        {
            foreach (var listener in ListOf(listeners))
            {
                try
                {
                    if (!IsMuted || evenIfMuted) call((TListener)listener, arguments);
                }
                catch (Exception error)
                {
                    Keep(error);
                }
            }
        }
    }
}
