#nullable enable
using System;
using System.Linq;

namespace Shardless
{
    /// <summary>The game's schema, bound by name to the world's. A game that has none follows the world's.</summary>
    internal sealed class Binding
    {
        private readonly ClientSchema? own;
        private Value told;

        public Binding(ClientSchema? own)
        {
            this.own = own;
            if (own != null) Wire = Game = new Schema(own.Spec);
        }

        /// <summary>The world's, in which all is sent.</summary>
        public Schema Wire { get; private set; } = null!;

        /// <summary>What the game sees.</summary>
        public Schema Game { get; private set; } = null!;

        /// <summary>By the world's index of kinds. Null for one that the game lacks.</summary>
        public Mapping?[] Public { get; private set; } = null!;
        public Mapping?[] Watched { get; private set; } = null!;
        public Mapping Self { get; private set; } = null!;

        public bool IsKnown => Game != null;

        /// <summary>The schemas differ, and the game's is not the later one.</summary>
        public bool IsOutdated { get; private set; }

        /// <summary>Takes a welcome or a patch. False if its schema is no news. Throws if the game can't play in such a world.</summary>
        public bool Bind(Value message)
        {
            var (spec, oldest) = (message["schema"], message["oldestClient"].AsLong());
            // As text, because the order of keys counts.
            Value news = Value.List(spec, message["version"], oldest).ToString();
            if (news.Equals(told)) return false;
            var wire = new Schema(spec);
            var difference = own == null ? null : SchemaMatch.FirstDifference(own.Spec, spec);
            if (own?.Version < oldest) throw SchemaMatch.Refuse($"its version is {own.Version}, and the oldest that is admitted is {oldest}");
            if (difference != null && oldest == 0) throw SchemaMatch.Refuse(difference);
            var game = own == null ? wire : new Schema(SchemaMatch.Merge(own.Spec, spec));
            var differs = difference != null;
            Mapping?[] Map(Func<KindSchema, RecordField> part) => wire.Kinds
                .Select(kind => game.FindKind(kind.Name) is { } ours ? new Mapping(ours, part(ours).Names, part(kind).Names, differs) : null)
                .ToArray();
            (Public, Watched) = (Map(kind => kind.Public), Map(kind => kind.Watched));
            Self = new Mapping(game.Avatar, game.Avatar.All.Names, wire.Avatar.All.Names, differs);
            (Wire, Game, told) = (wire, game, news);
            IsOutdated = differs && own!.Version <= message["version"].AsLong();
            return true;
        }

        public Entity MakeEntity(KindSchema kind, long id)
        {
            var entity = own?.MakeEntity(kind) ?? (kind.IsKeyed ? new KeyedEntity() : new Entity());
            entity.Id = id;
            entity.Become(kind);
            return entity;
        }
    }

    /// <summary>Where each of an entity's slots gets its value, among the fields that the world sends.</summary>
    internal sealed class Mapping
    {
        public const int Default = -1, Hidden = -2;

        public readonly KindSchema Kind;
        public readonly int[] Sources;

        /// <summary>The schemas differ, so values must be fitted.</summary>
        public readonly bool Fits;

        public Mapping(KindSchema kind, string[] shown, string[] sent, bool fits)
        {
            (Kind, Fits) = (kind, fits);
            Sources = kind.All.Names.Select(name => shown.Contains(name) ? Array.IndexOf(sent, name) : Hidden).ToArray();
        }
    }
}
