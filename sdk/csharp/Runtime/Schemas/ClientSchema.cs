#nullable enable

namespace Shardless
{
    /// <summary>What a client was built with. <c>shardless codegen</c> writes a subclass.</summary>
    public class ClientSchema
    {
        internal readonly Value Spec;
        internal readonly long Version;

        /// <param name="json">The part of the schema that clients see, with its fields' defaults.</param>
        /// <param name="version">The schema's version.</param>
        public ClientSchema(string json, long version) => (Spec, Version) = (Json.Parse(json), version);

        internal Entity MakeEntity(KindSchema kind) => NewEntity(kind.Name) ?? (kind.IsKeyed ? new KeyedEntity() : new Entity());

        protected virtual Entity? NewEntity(string kind) => null;
    }
}
