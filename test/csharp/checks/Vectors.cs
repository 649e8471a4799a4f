#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Shardless.Checks
{
    /// <summary>Says what the protocol's vectors mean, and spells those that a client sends.</summary>
    internal sealed class Vectors
    {
        private readonly BitWriter writer = new();
        private Schema schema = null!;
        private History history = null!;
        private Units units = null!;
        private long selfId, latestInput;

        public static Value Number(Value vector)
        {
            var source = new BitReader(BytesOf(vector));
            var (order, value, writer) = ((int)vector["parameter"].AsLong(), vector["value"].AsLong(), new BitWriter().Start(0));
            var (read, written) = vector["code"].AsText() switch
            {
                "bits" => (source.Bits(order), writer.Bits(value, order)),
                "wide" => (source.Wide(), writer.Wide(value)),
                "golomb" => (source.Golomb(order), writer.Golomb(value, order)),
                "signed" => (source.Signed(order), writer.Signed(value, order)),
                _ => (source.Rice(order), null),
            };
            return Value.Record(("value", read), ("bytes", written == null ? null : Hex(written.Written[1..])));
        }

        public static Value FieldValue(Value vector)
        {
            var (field, writer) = (Field.Of(vector["field"], "field"), new BitWriter().Start(0));
            var source = new BitReader(BytesOf(vector));
            if (vector.TryGet("old", out var old))
            {
                var held = field is MapField ? Value.Holding(SortedMap.Empty.With(EditsIn(old), false)) : field.Accept(old);
                return Value.Record(("value", field.ReadChanged(ref source, held)));
            }
            if (field is MapField) return Value.Record(("value", field.Read(ref source)));
            field.Write(writer, field.Accept(vector["value"]));
            return Value.Record(("value", field.Read(ref source)), ("bytes", Hex(writer.Written[1..])));
        }

        /// <summary>After each batch of edits: the map, and its changes since the one before.</summary>
        public static Value MapEdits(Value batches)
        {
            var map = SortedMap.Empty;
            return Value.List(batches.Items, batch =>
            {
                (var old, map) = (map, map.With(EditsIn(batch), false));
                return Value.List(Value.Holding(map), Value.List(map.ChangesSince(old), edit => Value.List(edit.Key, edit.Value ?? default)));
            });
        }

        public Value Session(Value messages) => Value.List(messages.Items, message => message["type"].AsText() switch
        {
            "update" => WriteUpdate(message["means"]),
            "command" => WriteCommand(message["means"]),
            "ping" => Hex(writer.Start(ToGateway.Ping).Wide(message["means"].AsLong()).Written),
            var type => Read(type, BytesOf(message)),
        });

        private static byte[] BytesOf(Value vector) => Convert.FromHexString(vector["bytes"].AsText());

        private static string Hex(ReadOnlySpan<byte> bytes) => Convert.ToHexString(bytes).ToLowerInvariant();

        private static List<(Value, Value?)> EditsIn(Value pairs) => pairs.Items.Select(pair => (pair.Items[0], pair.Items[1].IsNull ? default(Value?) : pair.Items[1])).ToList();

        private Value Read(string type, byte[] bytes)
        {
            if (type == "snapshot") return history.Apply(bytes, latestInput) is { } view ? Plain(view) : default;
            if (type == "probe") history.NoteProbe(ToClient.NumberIn(bytes));
            if (type is "probe" or "pong") return ToClient.NumberIn(bytes);
            if (type == "event")
            {
                var read = GameEvent.Read(bytes, schema);
                return Value.Record(("number", read.Number), ("everyone", read.IsForEveryone), ("from", read.From.Id), ("name", read.Name), ("payload", read.Payload), ("tick", Value.Id(read.Tick)));
            }
            if (type == "answer")
            {
                var read = Answer.Read(bytes, schema);
                var status = read.Error?.ToString().ToLowerInvariant() ?? "done";
                return Value.Record(("number", read.Number), ("tick", read.Tick), ("status", status), read.Error == null ? ("result", read.Result) : ("reason", read.Reason));
            }
            var body = Json.ReadMessage(bytes);
            if (type == "welcome") (schema, selfId, history) = (new Schema(body["schema"]), body["self"].AsLong(), new History(new Schema(body["schema"])));
            if (type == "space") history.ChangeSpace(body["after"].AsLong(), selfId);
            if (type is "welcome" or "space") units = new Units(schema.Spec, type == "space" ? body["name"].AsText() : Schema.MainSpace);
            return body;
        }

        private Value Plain(View view)
        {
            var (header, rows, axes) = (view.Header, view.Rows[..view.Count], units.IsElevated ? 3 : 2);
            Value EntityAt(Row row, int index)
            {
                var at = row.Track.FineAt(header.Tick);
                var place = new (string, Value)[] { ("id", row.Id), ("kind", row.Kind.Name), ("x", units.X.FromFine(at.X)), ("y", units.Y.FromFine(at.Y)), ("z", units.Z.FromFine(at.Z)) };
                return Value.Record(place.Take(2 + axes).Concat(row.Kind.Public.Names.Zip(view.ValuesAt(index).ToArray())).ToArray());
            }
            return Value.Record(
                ("tick", header.Tick),
                ("baselineTick", header.BaselineTick < 0 ? default(Value) : header.BaselineTick),
                ("partial", header.IsPartial),
                ("inputAck", header.InputAck),
                ("inputLead", header.InputLead),
                ("owned", Value.Holding(schema.Avatar.Owned.Names, view.Owned.ToArray())),
                ("offset", header.Offset is { } offset ? Value.List(new[] { offset.X, offset.Y, offset.Z }.Take(axes), each => each) : default),
                ("despawned", Value.List(history.Despawned.Order(), id => id)),
                ("entities", Value.List(rows.Select(EntityAt).ToArray())),
                ("leaps", rows.Any(row => row.Track.Leaps > 0) ? Value.List(rows, row => row.Track.Leaps) : default));
        }

        /// <summary>The ACK and the probe are this client's own.</summary>
        private Value WriteUpdate(Value means)
        {
            var inputs = new List<NumberedInput>();
            foreach (var each in means["inputs"].Items)
            {
                var values = schema.Input.Accept(each["values"]).RawRecord!.Values;
                if (inputs.Count > 0 && Value.Same(values, inputs[^1].Sent)) values = inputs[^1].Sent;
                inputs.Add(new NumberedInput(each["number"].AsLong(), each["viewTick"].AsDouble(), values, values));
                latestInput = Math.Max(latestInput, inputs[^1].Number);
            }
            var update = new Update { Ticks = history.AckTicks(), HeldMs = means["heldMs"].AsDouble(), Probed = history.Probed };
            (update.IsPredicting, update.IsLossless, update.IsQuiet) = (means["predicting"].AsBool(), means["lossless"].AsBool(), means["quiet"].AsBool());
            return Hex(update.Write(writer, schema.Input, inputs, inputs.Count));
        }

        private Value WriteCommand(Value means)
        {
            var type = schema.Command(means["name"].AsText());
            var command = new Command { Type = type, Payload = type.Accept(means["payload"]), ViewTick = means["viewTick"].AsDouble() };
            (command.Number, command.Oldest, command.AfterInput) = (means["number"].AsLong(), means["oldest"].AsLong(), means["afterInput"].AsLong());
            return Hex(command.Write(writer, schema));
        }
    }
}
