#nullable enable
using System;

namespace Shardless
{
    /// <summary>A message's first byte.</summary>
    internal static class ToGateway
    {
        public const byte Hello = 0, Update = 2, Command = 4, Ping = 6, Reminder = 10, PatchTaken = 12;
    }

    internal static class ToClient
    {
        public const byte Welcome = 0, Goodbye = 2, Answer = 4, Event = 6, Probe = 8, Pong = 10, Redirect = 12;
        public const byte AnswerToAsk = 16, Watch = 18, Space = 20, Patch = 22;

        public static bool IsSnapshot(byte type) => (type & 1) == 1 || type >= 128;

        /// <summary>The number in a pong or a probe.</summary>
        public static long NumberIn(ReadOnlySpan<byte> message) => new BitReader(message, 8).Wide();
    }
}
