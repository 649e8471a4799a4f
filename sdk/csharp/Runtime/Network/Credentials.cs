#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Security.Cryptography;
using System.Threading.Tasks;

namespace Shardless
{
    /// <summary>What a client logs in with. It is one player for life, since its commands and its view are that player's.</summary>
    internal sealed class Credentials
    {
        /// <summary>Older calls of the token function are no longer waited for.</summary>
        private const int MaxCalls = 8;

        private readonly ClientOptions options;
        private readonly List<Task<string?>> calls = new List<Task<string?>>();
        private string? guest;
        private bool hadToken;

        public Credentials(ClientOptions options) => (this.options, guest) = (options, options.Guest);

        /// <summary>Known from the first welcome.</summary>
        public string? Player { get; set; }

        /// <summary>The token function has been called, and no call has answered since.</summary>
        public bool IsWaiting => calls.Count > 0;

        public void Ask()
        {
            if (calls.Count == MaxCalls) calls.RemoveAt(0);
            try
            {
                calls.Add(options.GetToken != null ? (Task<string?>)options.GetToken()! ?? throw new InvalidOperationException("it returned no task") : Task.FromResult(options.Token));
            }
            catch (Exception error)
            {
                calls.Add(Task.FromException<string?>(error));
            }
        }

        public void ForgetCalls() => calls.Clear();

        /// <summary>Takes whichever call has answered first. Throws if the latest has failed.</summary>
        public bool TryTake(out string? token)
        {
            var answered = calls.Find(call => call.Status == TaskStatus.RanToCompletion);
            token = answered?.Result;
            if (answered != null) calls.Clear();
            if (calls.Count == 0 || !calls[calls.Count - 1].IsCompleted || calls[calls.Count - 1].Status == TaskStatus.RanToCompletion) return answered != null;
            var problem = calls[calls.Count - 1].Exception?.GetBaseException().Message ?? "it was cancelled";
            calls.RemoveAll(call => call.IsFaulted || call.IsCanceled);
            throw new ShardlessException(ErrorCode.Unauthorized, $"the token function failed: {problem}");
        }

        /// <summary>The hello's part. Throws, and does not let a gateway log another player in with this one's session and params.</summary>
        public (string Name, Value Value) Proof(string? token)
        {
            if (token == null)
            {
                if (hadToken) Check(null);
                return ("guest", guest ??= RandomSecret());
            }
            Check(SubjectOf(token) ?? Player);
            hadToken = true;
            return ("token", token);
        }

        public void Check(string? player)
        {
            if (Player != null && player != Player) throw new ShardlessException(ErrorCode.Unauthorized, $"the token is no longer for the player {(Value)Player}. Connect anew");
        }

        /// <summary>Null if it can't be read here. The gateway's welcome then tells whose it is.</summary>
        private static string? SubjectOf(string token)
        {
            var claims = (token.Split('.').ElementAtOrDefault(1) ?? "").Replace('-', '+').Replace('_', '/');
            try
            {
                var subject = Json.Parse(BitReader.Decode(Convert.FromBase64String(claims.PadRight((claims.Length + 3) / 4 * 4, '='))))["sub"];
                return subject.Kind == ValueKind.Text ? subject.AsText() : null;
            }
            catch (Exception error) when (error is FormatException or WireException)
            {
                return null;
            }
        }

        private static string RandomSecret()
        {
            var bytes = new byte[18];
            RandomNumberGenerator.Fill(bytes);
            return Convert.ToBase64String(bytes);
        }
    }
}
