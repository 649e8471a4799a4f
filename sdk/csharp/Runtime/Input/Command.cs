#nullable enable
using System;
using System.Collections.Generic;

namespace Shardless
{
    internal sealed class Command
    {
        public readonly List<long> Settled = new List<long>();

        /// <summary>From 1 in each session, and 0 until it is first sent.</summary>
        public long Number;

        /// <summary>The oldest unanswered command. The avatar may forget the outcomes before it.</summary>
        public long Oldest;

        /// <summary>It runs once this input has been applied.</summary>
        public long AfterInput;
        public double ViewTick;

        /// <summary>One of the world's commands, and a payload that it has accepted.</summary>
        public RecordField Type = null!;
        public Value Payload;

        public ReadOnlySpan<byte> Write(BitWriter writer, Schema schema)
        {
            writer.Start(ToGateway.Command).Wide(Number).Golomb(Number - Oldest, 0).Wide(AfterInput).Wide(Update.Sixteenths(ViewTick));
            Type.Write(writer.Index(Array.IndexOf(schema.Commands, Type), schema.Commands.Length), Payload);
            // The zeros that fill the last byte end this list.
            foreach (var settled in Settled) writer.Flag(true).Wide(Number - settled);
            return writer.Written;
        }
    }

    internal sealed class Answer
    {
        private static readonly ErrorCode?[] Errors = { null, ErrorCode.Rejected, ErrorCode.Failed, ErrorCode.Unknown };
        private static readonly ErrorCode?[] ErrorsOfAsks = { null, ErrorCode.Returned, null, ErrorCode.Unknown };

        public long Number;

        /// <summary>A tick whose snapshot shows the command's effect.</summary>
        public long Tick;

        /// <summary>A command that asks another entity is answered twice: as pending, and later for good.</summary>
        public bool HasAsked, IsPending;
        public ErrorCode? Error;
        public string Reason = "";
        public Value Result;

        public static Answer Read(ReadOnlySpan<byte> message, Schema schema)
        {
            var source = new BitReader(message, 8);
            var answer = new Answer { HasAsked = message[0] == ToClient.AnswerToAsk, Number = source.Wide(), Tick = source.Wide() };
            var status = source.Bits(2);
            (answer.Error, answer.IsPending) = ((answer.HasAsked ? ErrorsOfAsks : Errors)[status], answer.HasAsked && status == 2);
            if (status > 0) answer.Reason = source.Text();
            else if (source.Flag()) answer.Result = source.OneOf(schema.Results).Read(ref source);
            return answer;
        }
    }
}
