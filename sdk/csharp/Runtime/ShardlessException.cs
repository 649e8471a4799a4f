#nullable enable
using System;

namespace Shardless
{
    /// <summary>Of a command's failures, <see cref="Returned"/> has taken effect, <see cref="Unknown"/> may have, and no other has.</summary>
    public enum ErrorCode { Rejected, Returned, Invalid, Failed, Busy, Unknown, Unauthorized, Schema, Kicked, Replaced }

    /// <summary>Why a connection or a command failed.</summary>
    public sealed class ShardlessException : Exception
    {
        public ShardlessException(ErrorCode code, string reason) : base($"{code.ToString().ToLowerInvariant()}: {reason}") => (Code, Reason) = (code, reason);

        public ErrorCode Code { get; }

        /// <summary>The game's own words for Rejected, Returned and Kicked. Otherwise a description.</summary>
        public string Reason { get; }
    }
}
