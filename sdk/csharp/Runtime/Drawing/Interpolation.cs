#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Shardless
{
    /// <summary>An entity as it is drawn.</summary>
    internal sealed class Figure
    {
        public Entity Entity = null!;
        public FadingError Error;

        /// <summary>Where it was last put, before its error.</summary>
        public Point Point;
        public int Leaps = -1;
        public long Pass;
    }

    /// <summary>Draws entities a little in the past, between two snapshots.</summary>
    internal sealed class Interpolation
    {
        /// <summary>When snapshots fail, entities go on along their tracks for this long, and then wait.</summary>
        private const double ExtrapolationMs = 100;
        private const double KeptMs = 1000;

        public readonly Dictionary<long, Figure> Figures = new Dictionary<long, Figure>();

        private readonly Binding binding;
        private readonly EntitiesInView entities;
        private readonly ViewPool pool = new ViewPool(0);

        /// <summary>Oldest first. Each row has all of its entity's slots.</summary>
        private readonly List<View> frames = new List<View>();
        private readonly List<long> gone = new List<long>();
        private Timeline? timeline;
        private Units? units;
        private long pass;

        /// <summary>The newest frame's tick, if the last drawing went beyond it.</summary>
        private long? guessedFrom;
        private double drawnAt;

        public Interpolation(Binding binding, EntitiesInView entities) => (this.binding, this.entities) = (binding, entities);

        /// <summary>The one that was last drawn, or null.</summary>
        public double? Tick { get; private set; }

        public long OldestTick => frames.Count > 0 ? frames[0].Header.Tick : entities.Tick;

        private long NewestTick => frames[frames.Count - 1].Header.Tick;

        public void NoteSnapshot(double now)
        {
            var hasMoved = entities.Units != units;
            units = entities.Units;
            (timeline ??= new Timeline(binding.Wire.TickMs)).Observe(entities.Tick, now, hasMoved);
            if (hasMoved)
            {
                Figures.Remove(entities.Self!.Id, out var self);
                Figures.Clear();
                if (self != null) Figures[self.Entity.Id] = self;
                guessedFrom = null;
            }
            // A client that never draws, such as a bot, keeps no past.
            if (frames.Count == 0) return;
            if (hasMoved || NewestTick >= entities.Tick)
            {
                while (frames.Count > 0) DropFrame();
            }
            AddFrame();
            while (frames.Count > 2 && frames[1].Header.Tick < entities.Tick - binding.Wire.TicksIn(KeptMs)) DropFrame();
        }

        public void Draw(double now)
        {
            if (frames.Count == 0) AddFrame();
            if (guessedFrom.HasValue && guessedFrom != NewestTick) AbsorbGuesses(now);
            var tick = Numbers.Clamp(timeline!.TickAt(now), OldestTick, NewestTick + ExtrapolationMs / binding.Wire.TickMs);
            (Tick, drawnAt, guessedFrom) = (tick, now, tick > NewestTick ? NewestTick : default(long?));

            var (from, to) = FramesAround(tick);
            var share = to == null ? 0 : (tick - from.Header.Tick) / (to.Header.Tick - from.Header.Tick);
            pass++;
            for (var i = 0; i < from.Count; i++)
            {
                ref var row = ref from.Rows[i];
                if (!Figures.TryGetValue(row.Id, out var figure) || figure.Entity.Kind != row.Kind.Name)
                {
                    Figures[row.Id] = figure = new Figure { Entity = binding.MakeEntity(row.Kind, row.Id) };
                }
                if (figure.Leaps != row.Track.Leaps) figure.Error = default;
                var next = to?.IndexOf(row.Id) ?? -1;
                (figure.Pass, figure.Leaps, figure.Point) = (pass, row.Track.Leaps, PointOf(from, i, to, next, tick));
                figure.Entity.PutAt(figure.Point + figure.Error.At(now), units!);
                figure.Entity.Become(row.Kind);
                from.ValuesAt(i).CopyTo(figure.Entity.Slots);
                if (next >= 0 && to!.Rows[next].Kind == row.Kind) TurnAngles(figure.Entity, to.ValuesAt(next), share);
            }
            gone.Clear();
            foreach (var each in Figures)
            {
                if (each.Value.Pass != pass) gone.Add(each.Key);
            }
            foreach (var id in gone) Figures.Remove(id);
        }

        /// <summary>They turn by the short way. Every other field changes with its snapshot.</summary>
        private static void TurnAngles(Entity entity, Span<Value> next, double share)
        {
            var fields = entity.KindSchema.Public.Fields;
            for (var slot = 0; slot < fields.Length; slot++)
            {
                var (from, to) = (entity.Slots[slot].AsDouble(), next[slot].AsDouble());
                if (from == to || !(fields[slot] is NumberField { IsAngle: true })) continue;
                var turn = (to - from + 1.5 * Numbers.Turn) % Numbers.Turn - Numbers.Turn / 2;
                entity.Slots[slot] = (from + turn * share + Numbers.Turn) % Numbers.Turn;
            }
        }

        private void AddFrame()
        {
            var frame = pool.Take();
            frame.Header.Tick = entities.Tick;
            foreach (var entity in entities)
            {
                var row = new Row { Id = entity.Id, Kind = entity.KindSchema, Track = entity.CurrentTrack, Length = entity.Slots.Length };
                entity.Slots.AsSpan().CopyTo(frame.Insert(frame.Count, row));
            }
            frames.Add(frame);
        }

        private void DropFrame()
        {
            pool.Give(frames[0]);
            frames.RemoveAt(0);
        }

        /// <summary>What was drawn on a guess moves over to the truth gradually, unless it teleported.</summary>
        private void AbsorbGuesses(double now)
        {
            var reach = units!.LongestStride * (NewestTick - guessedFrom!.Value);
            // As of the moment of the last drawing, which is later than its tick if that had reached the limit.
            var tick = Numbers.Clamp(timeline!.TickAt(now) - (now - drawnAt) / binding.Wire.TickMs, Tick!.Value, NewestTick);
            if (now - drawnAt > KeptMs || tick < OldestTick) return;
            var (from, to) = FramesAround(tick);
            for (var i = 0; i < from.Count; i++)
            {
                var truth = PointOf(from, i, to, to?.IndexOf(from.Rows[i].Id) ?? -1, tick);
                if (Figures.TryGetValue(from.Rows[i].Id, out var figure) && (figure.Point - truth).Length <= reach) figure.Error.Absorb(figure.Point, truth, drawnAt);
            }
        }

        private (View From, View? To) FramesAround(double tick)
        {
            var index = frames.Count - 1;
            while (index > 0 && frames[index].Header.Tick > tick) index--;
            return (frames[index], index + 1 < frames.Count ? frames[index + 1] : null);
        }

        private Point PointOf(View from, int index, View? to, int next, double tick)
        {
            ref var track = ref from.Rows[index].Track;
            if (next < 0) return track.FineAt(Math.Min(tick, from.Header.Tick + ExtrapolationMs / binding.Wire.TickMs));
            var (start, end) = (track.FineAt(from.Header.Tick), to!.Rows[next].Track.FineAt(to.Header.Tick));
            var ticks = to.Header.Tick - from.Header.Tick;
            var hasTeleported = track.Leaps != to.Rows[next].Track.Leaps || (end - start).Length > 1.05 * units!.LongestStride * ticks;
            return hasTeleported ? start : start + (end - start) * ((tick - from.Header.Tick) / ticks);
        }
    }
}
