#nullable enable
using System.Collections.Generic;
using System.Linq;

namespace Shardless
{
    internal sealed class ListField : Field
    {
        private const int Takes = 1, Puts = 2;

        private readonly Field item;
        private readonly int maxLength;

        public ListField(Value spec, string path) : base(spec, path)
        {
            item = Of(spec["item"], $"{path}[]");
            maxLength = (int)Setting(spec, "maxLength", 0, 1 << 24);
        }

        protected override Value Zero => Value.List();

        public override Value Read(ref BitReader source)
        {
            var items = new Value[source.Index(maxLength + 1)];
            for (var i = 0; i < items.Length; i++) items[i] = item.Read(ref source);
            return Value.Holding(items);
        }

        public override Value ReadChanged(ref BitReader source, in Value old)
        {
            if (!source.Flag()) return Read(ref source);
            var (before, next) = (old.RawItems, 0);
            var items = new List<Value>(before.Length + 1);
            for (var left = source.Count(1); left > 0; left--)
            {
                var end = next + source.Golomb(2);
                var action = source.Bits(2);
                Numbers.AtMost(end + (action & Takes), before.Length);
                while (next < end) items.Add(before[next++]);
                if (action == Takes) next++;
                else if (action == Puts) items.Add(item.Read(ref source));
                else if (action == Takes + Puts) items.Add(item.ReadChanged(ref source, before[next++]));
            }
            while (next < before.Length) items.Add(before[next++]);
            Numbers.AtMost(items.Count, maxLength);
            return Value.Holding(items.ToArray());
        }

        public override void Write(BitWriter writer, Value value)
        {
            writer.Index(value.RawItems.Length, maxLength + 1);
            foreach (var each in value.RawItems) item.Write(writer, each);
        }

        public override Value Accept(Value value)
        {
            if (value.Kind != ValueKind.List) throw Refuse($"a list", value);
            if (value.RawItems.Length > maxLength && !Clamps) throw Refuse($"at most {maxLength} items long", value);
            return Value.List(value.RawItems.Take(maxLength), item.Accept);
        }

        public override Value Fit(Value value) => Value.List(value.RawItems, item.Fit);

        public override Value Strip(Field? other, Value value) =>
            other is ListField list && value.Kind == ValueKind.List ? Value.List(value.RawItems, each => item.Strip(list.item, each)) : value;
    }
}
