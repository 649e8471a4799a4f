#nullable enable
using System;
using System.Diagnostics;
using System.Threading.Tasks;

namespace Shardless
{
    public sealed class ClientOptions
    {
        private static readonly Stopwatch Uptime = Stopwatch.StartNew();

        /// <summary>A JWT whose <c>sub</c> is the player.</summary>
        public string? Token { get; set; }

        /// <summary>In place of <see cref="Token"/>: gives a fresh one for each connection.</summary>
        public Func<Task<string>>? GetToken { get; set; }

        /// <summary>Without a token: a secret of 16 characters or more, which always gets the same avatar. Default: a new one.</summary>
        public string? Guest { get; set; }

        /// <summary>For <c>join</c>, at the player's first login: a generated <c>JoinParams</c>, or a record.</summary>
        public Value Params { get; set; }

        /// <summary>How long the first connection may take.</summary>
        public TimeSpan Timeout { get; set; } = TimeSpan.FromSeconds(10);

        /// <summary>Starts to open a socket. A WebGL build needs its own.</summary>
        public Func<Uri, ISocket> OpenSocket { get; set; } = url => new DefaultSocket(url);

        /// <summary>In milliseconds.</summary>
        internal Func<double> Clock { get; set; } = () => Uptime.Elapsed.TotalMilliseconds;
        internal Random Random { get; set; } = new Random(Guid.NewGuid().GetHashCode());
    }
}
