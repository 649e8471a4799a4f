import { ITEMS, WARES } from '../goods.ts';
import { othersOf, type Game } from '../play.ts';
import { HOUSE } from '../schema.ts';

/** A player who moves goods about as fast as it can, with little sense, and walks across the camp's borders meanwhile. */
export function haggle(client: Game, random: () => number): void {
  const { self, watched } = client;
  const pick = <T>(choices: Iterable<T>): T | undefined => {
    const all = [...choices];
    return all[Math.floor(random() * all.length)];
  };
  const choices = (): (() => Promise<unknown>)[] => {
    const [to, stack] = [pick(othersOf(client))?.id ?? null, { ware: pick(['gold' as const, ...WARES])!, count: 1 }];
    const [lot = 0, { price } = { price: 1 }] = pick(watched.get(HOUSE)?.lots ?? []) ?? [];
    const [what, invitation] = pick(self.invitations) ?? [];
    const trade = watched.get({ kind: 'trade', key: self.trade });
    if (self.name === '') return [() => client.command('chooseName', { name: `Haggler ${self.id}` })];
    if (what) return [() => client.command('answer', { what, from: invitation!.from, yes: true })];
    if (trade && random() < 0.7) {
      const accept = (): Promise<void> => client.command('acceptTrade', { revision: trade.revision });
      return random() < 0.1
        ? [() => client.command('cancelTrade')]
        : [() => client.command('offer', stack), accept, accept];
    }
    if (self.inCrypt) return [() => client.command(random() < 0.2 ? 'leaveCrypt' : 'drink')];
    return [
      () => client.command('browse', { isOpen: true }),
      () => client.command('give', { to, amount: 1 }),
      () => client.command('invite', { to, what: pick(['trade', 'trade', 'guild', 'party'] as const)! }),
      () => client.command('foundGuild', { name: pick(['Left', 'Right'])! }),
      () => client.command('deposit', { ...stack, count: stack.ware === 'gold' ? 3 : 1 }),
      () => client.command('withdraw', stack),
      () => client.command('sell', { item: pick(ITEMS)!, price: 2 }),
      () => client.command('buy', { lot, price }),
      () => client.command('unlist', { lot }),
      () =>
        pick([
          () => client.command('enterCrypt'),
          () => client.command('leaveParty'),
          () => client.command('dismiss', { member: self.id }),
        ])!(),
    ];
  };
  client.on('snapshot', (tick) => {
    if (tick % 20 === 0)
      client.setInput({ dx: self.x < 200 ? random() : -random(), dy: self.y < 200 ? random() : -random() });
    if (random() < 0.5) pick(choices())!().catch(() => {});
  });
}
