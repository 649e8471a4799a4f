#nullable enable
using System;
using System.Linq;

namespace Shardless
{
    /// <summary>Compares the game's schema with the world's, and makes one of the two.</summary>
    internal static class SchemaMatch
    {
        private static readonly string[] KindSections = { "entities", "keyed" };
        private static readonly string[] PayloadSections = { "commands", "results", "events" };

        /// <summary>Names the first place where they differ, or gives null. The world does not tell its kinds' defaults.</summary>
        public static string? FirstDifference(Value own, Value theirs)
        {
            var told = own.MapFields((section, kinds) => KindSections.Contains(section)
                ? kinds.MapFields((_, fields) => fields.MapFields((_, field) => field.Without("default")))
                : kinds);
            return FirstDifference(told, theirs, "");
        }

        /// <summary>The game's names, order and defaults, with the world's limits.</summary>
        public static Value Merge(Value own, Value theirs)
        {
            static bool IsMoved(Value a, Value b) => a["entities"].Fields.Any(kind => b["keyed"].TryGet(kind.Name, out _));
            if (!own["avatar"].Equals(theirs["avatar"]) || IsMoved(own, theirs) || IsMoved(theirs, own)) throw Refuse("a kind is of another sort");
            var merged = theirs.With("input", MergeRecord(own["input"], theirs["input"], "input"));
            foreach (var section in KindSections.Concat(PayloadSections))
            {
                merged = merged.With(section, own[section].MapFields((name, fields) => MergeRecord(fields, theirs[section][name], $"{section}.{name}")));
            }
            return merged;
        }

        public static ShardlessException Refuse(string why) => new ShardlessException(ErrorCode.Schema, $"the client's schema differs from the server's: {why}");

        private static string? FirstDifference(Value ours, Value theirs, string path)
        {
            if (ours.Equals(theirs)) return null;
            var areRecords = ours.Kind == ValueKind.Record && theirs.Kind == ValueKind.Record;
            if (areRecords && (ours["type"].Kind != ValueKind.Text || ours["type"].Equals(theirs["type"])))
            {
                return ours.Fields.Concat(theirs.Fields)
                    .Select(field => FirstDifference(ours[field.Name], theirs[field.Name], path == "" ? field.Name : $"{path}.{field.Name}"))
                    .FirstOrDefault(found => found != null);
            }
            static string Show(Value value) => value.Kind switch
            {
                ValueKind.Null => "absent",
                ValueKind.Record => value["type"].Kind == ValueKind.Text ? $"t.{value["type"].AsText()}" : "present",
                _ => value.ToString(),
            };
            return $"{path} is {Show(ours)} here, but {Show(theirs)} on the server";
        }

        private static Value MergeRecord(Value ours, Value theirs, string path) => ours.MapFields((name, field) => MergeField(field, theirs[name], $"{path}.{name}"));

        private static Value MergeField(Value ours, Value theirs, string path)
        {
            if (theirs.IsNull) return ours;
            var (type, theirType) = (ours["type"].AsText(), theirs["type"].AsText());
            if (type != theirType) throw Refuse($"{path} is t.{type} here, but t.{theirType} on the server");
            if (type == "enum") return ours;
            var merged = theirs.Without("audience").Without("default");
            foreach (var (key, part) in ours.Fields)
            {
                if (key is "audience" or "default") merged = merged.With(key, part);
                if (key is "fields") merged = merged.With(key, MergeRecord(part, theirs[key], path));
                if (key is "item" or "key" or "value") merged = merged.With(key, MergeField(part, theirs[key], $"{path}[]"));
            }
            return merged;
        }
    }
}
