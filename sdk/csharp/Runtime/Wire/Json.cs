#nullable enable
using System;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Runtime.Serialization.Json;
using System.Text;
using System.Text.RegularExpressions;
using System.Xml;

namespace Shardless
{
    internal static class Json
    {
        private const int MaxDepth = 128;

        /// <summary>
        /// The framework's reader keeps to XML: it refuses U+FFFE, U+FFFF and half of a surrogate pair, all of which a
        /// player can put in a key, and it gives the name __type a meaning. So these pass through it as escapes.
        /// </summary>
        private static readonly Regex NotForXml = new Regex("\\\\[\\\\u]|[\\uFFFE\\uFFFF]|_(?=_type)");

        public static Value Parse(string text)
        {
            var escaped = NotForXml.Replace(text, match => match.Value switch
            {
                "\\\\" => "\\\\\\\\",
                "\\u" => "\\\\u",
                var character => $"\\\\u{(int)character[0]:x4}",
            });
            try
            {
                using var reader = JsonReaderWriterFactory.CreateJsonReader(Encoding.UTF8.GetBytes(escaped), XmlDictionaryReaderQuotas.Max);
                reader.MoveToContent();
                return Read(reader, 0);
            }
            catch (Exception error) when (!(error is WireException))
            {
                throw new WireException("a message is not JSON");
            }
        }

        /// <summary>The object that follows a message's type byte.</summary>
        public static Value ReadMessage(ReadOnlySpan<byte> message)
        {
            var body = Parse(BitReader.Decode(message.Slice(1)));
            return body.Kind == ValueKind.Record ? body : throw new WireException("a message is not a JSON object");
        }

        public static byte[] Write(Value value)
        {
            var bytes = new MemoryStream();
            using (var writer = JsonReaderWriterFactory.CreateJsonWriter(bytes))
            {
                writer.WriteStartElement("root");
                Write(writer, value);
            }
            return bytes.ToArray();
        }

        private static Value Read(XmlDictionaryReader reader, int depth)
        {
            if (depth > MaxDepth) throw new WireException("a message is nested too deeply");
            var type = reader.GetAttribute("type");
            if (type != "object" && type != "array")
            {
                var text = reader.ReadElementContentAsString();
                return type switch
                {
                    "string" => Regex.Unescape(text),
                    "number" => double.Parse(text, CultureInfo.InvariantCulture),
                    "boolean" => text == "true",
                    _ => default(Value),
                };
            }
            var (names, values) = (new List<string>(), new List<Value>());
            reader.ReadStartElement();
            while (reader.IsStartElement())
            {
                names.Add(Regex.Unescape(reader.GetAttribute("item") ?? reader.LocalName));
                values.Add(Read(reader, depth + 1));
            }
            reader.ReadEndElement();
            return type == "array" ? Value.Holding(values.ToArray()) : Value.Holding(names.ToArray(), values.ToArray());
        }

        private static void Write(XmlDictionaryWriter writer, Value value)
        {
            if (value.Kind == ValueKind.Map) value = Value.List(value.RawMap.From(default), entry => Value.List(entry.Key, entry.Value));
            var number = value.AsDouble();
            var (type, text) = value.Kind switch
            {
                ValueKind.Bool => ("boolean", value.AsBool() ? "true" : "false"),
                ValueKind.Number when double.IsFinite(number) => ("number", number.ToString("R", CultureInfo.InvariantCulture)),
                ValueKind.Text => ("string", value.AsText()),
                ValueKind.List => ("array", null),
                ValueKind.Record => ("object", null),
                _ => ("null", (string?)null),
            };
            writer.WriteAttributeString("type", type);
            if (text != null) writer.WriteString(text);
            foreach (var item in value.RawItems)
            {
                writer.WriteStartElement("item");
                Write(writer, item);
            }
            foreach (var (name, field) in value.Fields)
            {
                writer.WriteStartElement("a", "item", "item");
                writer.WriteAttributeString("item", name);
                Write(writer, field);
            }
            writer.WriteEndElement();
        }
    }
}
