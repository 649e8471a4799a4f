export const ITEMS = ['pelt', 'potion', 'bow', 'scale'] as const;
export const WARES = ['gold', ...ITEMS] as const;

export type Item = (typeof ITEMS)[number];
export type Ware = (typeof WARES)[number];

/** Whatever changes hands is a stack: some gold, or some of one item. */
export interface Stack {
  ware: Ware;
  count: number;
}

export const POTION_HP = 50;

export const CATALOGUE: Record<Ware, { one: string; many: string; worth: number; about: string }> = {
  gold: { one: 'gold', many: 'gold', worth: 1, about: 'Half of it is dropped when you die in the wood.' },
  pelt: { one: 'wolf pelt', many: 'wolf pelts', worth: 8, about: 'Good for selling.' },
  potion: { one: 'potion', many: 'potions', worth: 15, about: `Heals ${POTION_HP}.` },
  bow: { one: 'bone bow', many: 'bone bows', worth: 120, about: 'Your arrows hit half as hard again.' },
  scale: { one: 'dragon scale', many: 'dragon scales', worth: 200, about: 'Turns a quarter of each blow.' },
};

export function describe({ ware, count }: Stack): string {
  return `${count} ${count === 1 ? CATALOGUE[ware].one : CATALOGUE[ware].many}`;
}

export function countOf(player: { gold: number; bag: { get(item: Item): number | undefined } }, ware: Ware): number {
  return ware === 'gold' ? player.gold : (player.bag.get(ware) ?? 0);
}

export function stacksOf(counts: Iterable<[Ware, number]> = []): Stack[] {
  return Array.from(counts, ([ware, count]) => ({ ware, count }));
}

/** The purse, and then the bag. */
export function goodsOf({ gold, bag }: { gold: number; bag: Iterable<[Item, number]> }): Stack[] {
  return stacksOf([['gold', gold], ...bag]);
}
