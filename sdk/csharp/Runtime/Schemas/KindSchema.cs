#nullable enable
using System;
using System.Linq;

namespace Shardless
{
    internal sealed class KindSchema
    {
        public const int MaxSmoothFields = 4;

        public readonly string Name;
        public readonly int Index;
        public readonly bool IsKeyed;
        public readonly RecordField Public, Owned, Watched;

        /// <summary>The public fields, then the owner's, then the shared. An entity has a slot for each.</summary>
        public readonly RecordField All;

        /// <summary>The public numbers whose changes an increment spells as differences, and where each is.</summary>
        public readonly (NumberField Field, int Index)[] Smooth;

        public KindSchema(string name, int index, Value fields, bool isKeyed)
        {
            (Name, Index, IsKeyed) = (name, index, isKeyed);
            RecordField Part(params string[] audiences) => new RecordField(
                Value.Record(audiences.SelectMany(audience => fields.Fields.Where(field => field.Value["audience"].AsText() == audience)).ToArray()),
                name);
            (Public, Owned, Watched, All) = (Part(""), Part("owner", "shared"), Part("", "shared"), Part("", "owner", "shared"));
            Smooth = Public.Fields.OfType<NumberField>()
                .Where(field => field.Last - field.First < 1 << 30)
                .OrderBy(field => field.IsAngle ? 0 : field.IsInt ? 2 : 1)
                .Take(MaxSmoothFields)
                .Select(field => (field, Array.IndexOf(Public.Fields, field)))
                .ToArray();
        }
    }
}
