#nullable enable
using System;

namespace Shardless
{
    /// <summary>The input. Each field is held until it is set again. The generated subclass has a property for each.</summary>
    public class InputFields
    {
        /// <summary>In the client's own, it takes what is set.</summary>
        internal Inputs? Holder;

        /// <summary>In the one that a movement function is given.</summary>
        internal RecordField? GivenRecord;
        internal Value[] GivenValues = Array.Empty<Value>();

        /// <summary>A field by its name in the schema. A value that it can't hold throws an <see cref="ArgumentException"/>.</summary>
        public Value this[string name]
        {
            get => Holder?.Get(name) ?? GivenValues[GivenRecord!.Require(name)];
            set => (Holder ?? throw new InvalidOperationException("A movement function can't change its input.")).Set(name, value);
        }
    }
}
