#nullable enable
using System;
using System.Text.RegularExpressions;

namespace Shardless
{
    internal static class Address
    {
        /// <summary>Takes an address as people type it: with http://, or with no scheme.</summary>
        public static Uri Parse(string? given)
        {
            var text = (given ?? "").Trim();
            var full = Regex.Replace(text.Contains("://") ? text : $"ws://{text}", "^http|#.*", match => match.Value[0] == '#' ? "" : "ws", RegexOptions.IgnoreCase);
            if (Uri.TryCreate(full, UriKind.Absolute, out var url) && url.Scheme is "ws" or "wss" && url.Host != "") return url;
            throw new ShardlessException(ErrorCode.Invalid, $"{(Value)text} is no gateway's address. One looks like ws://localhost:7700");
        }
    }
}
