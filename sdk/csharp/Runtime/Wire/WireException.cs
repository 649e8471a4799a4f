#nullable enable
using System;

namespace Shardless
{
    /// <summary>Bytes from a gateway that break their format.</summary>
    internal sealed class WireException : Exception
    {
        public WireException(string message) : base(message) { }
    }
}
