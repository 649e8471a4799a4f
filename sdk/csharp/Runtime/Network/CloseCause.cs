#nullable enable
using System;
using System.Linq;

namespace Shardless
{
    /// <summary>Why a gateway closes a socket.</summary>
    internal sealed class CloseCause
    {
        private const int FirstCode = 4000, MessageTooBig = 1009;

        /// <summary>In the order of their close codes.</summary>
        private static readonly CloseCause[] All = {
            new CloseCause("malformed", ErrorCode.Invalid, false, "the gateway could not read a message"),
            new CloseCause("version", ErrorCode.Schema, false, "the gateway does not speak this protocol version"),
            new CloseCause("unauthorized", ErrorCode.Unauthorized, false, "the token was refused"),
            new CloseCause("params", ErrorCode.Invalid, false, "the params do not fit the schema"),
            new CloseCause("rejected", ErrorCode.Rejected, false, "the game refused the login"),
            new CloseCause("failed", ErrorCode.Failed, false, "the game failed to admit the player"),
            new CloseCause("kicked", ErrorCode.Kicked, false, "the game removed the player"),
            new CloseCause("replaced", ErrorCode.Replaced, false, "the player logged in elsewhere"),
            new CloseCause("schema", ErrorCode.Schema, true, "the world's schema has changed"),
            new CloseCause("unavailable", ErrorCode.Busy, true, "the gateway cannot reach the world"),
            new CloseCause("overflow", ErrorCode.Busy, true, "the client did not read fast enough"),
            new CloseCause("silent", ErrorCode.Busy, true, "the client sent nothing for too long"),
            new CloseCause("shutdown", ErrorCode.Busy, true, "the gateway is shutting down"),
            new CloseCause("commands", ErrorCode.Busy, false, "the client has too many commands in flight"),
            new CloseCause("moved", ErrorCode.Busy, true, "the session goes on over another connection"),
            new CloseCause("oversized", ErrorCode.Invalid, false, "the client sent a message of over 64 KiB"),
            new CloseCause("flood", ErrorCode.Busy, false, "the client sent messages too fast"),
            new CloseCause("late", ErrorCode.Busy, true, "the client did not log in within 10 s"),
            new CloseCause("full", ErrorCode.Busy, true, "the gateway is full"),
            new CloseCause("address", ErrorCode.Busy, true, "there are too many connections from this address"),
            new CloseCause("origin", ErrorCode.Unauthorized, false, "the gateway does not admit this page's origin"),
        };

        public readonly string Name;

        /// <summary>Connecting again can help.</summary>
        public readonly bool Retries;

        private readonly ErrorCode code;
        private readonly string text;

        private CloseCause(string name, ErrorCode code, bool retries, string text) => (Name, this.code, Retries, this.text) = (name, code, retries, text);

        public static CloseCause Named(string name) => Array.Find(All, cause => cause.Name == name) ?? new CloseCause(name, ErrorCode.Failed, true, name);

        public static CloseCause? OfCloseCode(int code) => code == MessageTooBig ? Named("oversized") : All.ElementAtOrDefault(code - FirstCode);

        public ShardlessException Error(string reason) => new ShardlessException(code, reason == "" ? text : Name is "rejected" or "kicked" ? reason : $"{text}: {reason}");
    }
}
