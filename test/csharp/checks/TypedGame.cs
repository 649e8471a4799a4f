#nullable enable
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;
using Town;

namespace Shardless.Checks
{
    /// <summary>Uses each sort of thing that codegen writes, as a game would.</summary>
    internal static class TypedGame
    {
        public static async Task<Value> PlayAsync(GameClient client)
        {
            var heard = new List<Value>();
            client.Events.Looted += (looted, from) => heard.Add($"{looted.Item.Rarity} from {from.Key}");
            client.Entities.Changed += (entity, changes) =>
            {
                if (changes.Has(Player.Field.Bag)) heard.Add($"slot {changes.KeysOf(Player.Field.Bag).Single()} of {((Player)entity).Name}");
            };
            client.Predict((self, input, _) => (self.X, self.Stance) = (self.X + input.Dx, input.Stance));
            client.Input.Stance = PlayerStance.OnGuard;
            var first = await client.LootAsync(new PlayerBag(PlayerBagRarity.Rare, new[] { "a", "b" }), null);
            var second = await client.LootAsync(new LootCommand { Item = first.Item, From = client.Self.Id, Slot = 2 });
            while (heard.Count < 4) await client.WaitAsync();
            var guild = client.Watched.Get<Guild>("owls")!;
            return Value.List(
                Value.List(heard.Select(each => each.AsText()).Order().Select(each => (Value)each).ToArray()),
                Value.List(client.Self.Bag, entry => $"{entry.Key} {entry.Value.Rarity} {string.Concat(entry.Value.Runes)}"),
                Value.List(first.From == null, second.From == client.Self.Id, second.Item.Equals(first.Item)),
                Value.List(guild.Counts[PlayerBagRarity.Rare], guild.Counts.ContainsKey(PlayerBagRarity.Common), client.Self.Bag.From(3).Single().Key),
                ((Player)client.Drawn.Get(client.Self.Id)!).Stance.ToString());
        }
    }
}
