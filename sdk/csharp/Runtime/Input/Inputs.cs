#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Shardless
{
    internal readonly struct NumberedInput
    {
        public readonly long Number;

        /// <summary>The tick that the player was looking at.</summary>
        public readonly double ViewTick;

        /// <summary>As the game has them, and as the world does. One that repeats the one before has the same arrays.</summary>
        public readonly Value[] Values, Sent;

        public NumberedInput(long number, double viewTick, Value[] values, Value[] sent) => (Number, ViewTick, Values, Sent) = (number, viewTick, values, sent);
    }

    /// <summary>Numbers one input a tick, and keeps each until the zone has applied it.</summary>
    internal sealed class Inputs
    {
        /// <summary>What any gateway takes in one update.</summary>
        public const int LeastPerUpdate = 16;

        /// <summary>Unacknowledged inputs are kept for this long, for prediction: the longest round trip, and a wait at the zone.</summary>
        private const double KeptMs = 4000;

        /// <summary>Each update repeats the inputs of this long.</summary>
        private const double RepeatedMs = 400;

        /// <summary>The zone guesses for this long.</summary>
        private const double HoldMs = 1000;

        /// <summary>Oldest first.</summary>
        public readonly List<NumberedInput> Unacknowledged = new List<NumberedInput>();

        private readonly Binding binding;
        private readonly Pace pace = new Pace();
        private RecordField? record;
        private Value[] held = Array.Empty<Value>(), last = Array.Empty<Value>(), lastSent = Array.Empty<Value>();

        /// <summary>Bools that were set to true since the last numbered input.</summary>
        private bool[] pressed = Array.Empty<bool>();

        /// <summary>The last input that a snapshot has covered.</summary>
        private long covered;

        public Inputs(Binding binding)
        {
            this.binding = binding;
            if (binding.IsKnown) Rebind();
        }

        public long Latest { get; private set; }

        /// <summary>The number of the last that differed from the one before.</summary>
        public long Changed { get; private set; }

        /// <summary>When the next is due.</summary>
        public double NextAt { get; set; }

        /// <summary>What the present gateway takes.</summary>
        public int MaxPerUpdate { get; set; } = LeastPerUpdate;

        /// <summary>What the next will be: what is held, and true for each bool that has been since the last.</summary>
        public Value[] Upcoming { get; private set; } = Array.Empty<Value>();

        /// <summary>Something has been set that no numbered input has yet.</summary>
        public bool IsPending => !Value.Same(Upcoming, last);

        /// <summary>It rises whenever an input is set to something new, or numbered.</summary>
        public long Revision { get; private set; }

        public int Repeated => Math.Min(MaxPerUpdate, Math.Max(LeastPerUpdate / 2, binding.Wire.TicksIn(RepeatedMs)));

        private int Kept => Math.Max(LeastPerUpdate, binding.Wire.TicksIn(KeptMs));

        private RecordField Record => record ?? throw new InvalidOperationException("A client with no schema has no input until it has connected.");

        public Value Get(string name) => held[Record.Require(name)];

        public void Set(string name, Value given)
        {
            var index = Record.Require(name);
            var value = Record.Fields[index].Accept(given);
            pressed[index] |= value.Kind == ValueKind.Bool && value.AsBool();
            if (value.Equals(held[index])) return;
            held[index] = value;
            if (!pressed[index] || value.AsBool()) Upcoming[index] = value;
            Revision++;
        }

        /// <summary>The schema has changed.</summary>
        public void Rebind()
        {
            var (old, own) = (record ?? binding.Game.Input, binding.Game.Input);
            if (record == null) held = last = Upcoming = own.Initial.RawRecord!.Values;
            (record, pressed) = (own, new bool[own.Count]);
            (held, Upcoming, last) = (own.Convert(old, held), own.Convert(old, Upcoming), own.Convert(old, last));
            lastSent = ForWorld(last);
            for (var i = 0; i < Unacknowledged.Count; i++)
            {
                var input = Unacknowledged[i];
                var values = own.Convert(old, input.Values);
                Unacknowledged[i] = new NumberedInput(input.Number, input.ViewTick, values, ForWorld(values));
            }
            Unacknowledged.Capacity = Math.Max(Unacknowledged.Capacity, Kept + 1);
        }

        /// <summary>Numbers the next input, and works out when the one after is due.</summary>
        public void Next(double viewTick)
        {
            if (IsPending)
            {
                last = Upcoming.ToArray();
                (lastSent, Changed) = (ForWorld(last), Latest + 1);
            }
            Array.Clear(pressed, 0, pressed.Length);
            held.CopyTo(Upcoming, 0);
            Number(viewTick);
            NextAt += pace.Interval(Latest, binding.Wire.TickMs);
        }

        /// <summary>If the zone's guesses have overtaken the numbers, as in a stall, repeats the last input until it is ahead of them.</summary>
        public void OvertakeGuesses(int ahead, double viewTick)
        {
            var behind = covered - Latest;
            if (behind <= 0 || behind > binding.Wire.TicksIn(HoldMs)) return;
            for (var left = behind + ahead; left > 0; left--) Number(viewTick);
        }

        public void Observe(in Header header, bool isAfterLoss, double roundTripMs)
        {
            covered = header.InputAck;
            // An input that the zone only guessed is still needed there, should the guess be wrong.
            var spared = header.InputLead == 0 ? Repeated : 0;
            while (Unacknowledged.Count > spared && Unacknowledged[0].Number <= covered) Unacknowledged.RemoveAt(0);
            pace.Observe(header, isAfterLoss, Latest - covered - roundTripMs / binding.Wire.TickMs, binding.Wire);
        }

        private Value[] ForWorld(Value[] values) => binding.Wire.Input == record ? values : binding.Wire.Input.Convert(Record, values);

        private void Number(double viewTick)
        {
            Unacknowledged.Add(new NumberedInput(++Latest, viewTick, last, lastSent));
            if (Unacknowledged.Count > Kept) Unacknowledged.RemoveAt(0);
            Revision++;
        }
    }
}
