#nullable enable

namespace Shardless
{
    /// <summary>A seamless space, or an instance.</summary>
    public sealed class SpaceName
    {
        internal static readonly SpaceName Main = new SpaceName(Schema.MainSpace, null, 0);

        /// <summary>It differs for each space, and for each life of an instance.</summary>
        internal readonly long Id;

        internal SpaceName(string name, string? key, long id) => (Name, Key, Id) = (name, key, id);

        public string Name { get; }

        /// <summary>Null unless it is an instance.</summary>
        public string? Key { get; }

        public override string ToString() => Key == null ? Name : $"{Name} {Key}";
    }
}
