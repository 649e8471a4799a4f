import { expect } from 'vitest';
import { auditBank } from '../support/bank-audit.ts';
import { bankGame } from '../support/bank-game.ts';
import { hostedRegions, ownersOf } from '../support/regions.ts';
import { storedWorld } from '../support/stored-world.ts';
import { untimedWorld } from '../support/untimed-world.ts';

/** Places on either side of the border between regions 0 and 1, in sight of each other. */
export const WEST = { x: 52, y: 10 };
export const EAST = { x: 68, y: 10 };

/** The bank game with idle traders, and by default a zone for each region. */
export async function bank(options = {}) {
  const game = bankGame(20, () => false);
  const world = await untimedWorld(game, { zones: 4, gateways: 2, ...options });
  const { cluster } = world;
  let lastNumber = 0;
  const stored = () => storedWorld(cluster.store.keys);
  const audit = () => auditBank(stored());
  /** Sends a numbered command. Its `outcome` becomes 'done' or the error's code. */
  const send = (client, name, payload) => {
    const command = { n: ++lastNumber, outcome: 'pending' };
    client.command(name, { n: command.n, ...payload }).then(
      () => (command.outcome = 'done'),
      (error) => (command.outcome = error.code),
    );
    return command;
  };
  const settle = async (...commands) => {
    await world.until(() => commands.every(({ outcome }) => outcome !== 'pending'), 200);
    return commands.map(({ outcome }) => outcome);
  };

  await world.step(2);
  return {
    world,
    cluster,
    audit,
    send,
    settle,
    stored,
    hosted: (region) => hostedRegions(cluster).find(({ index }) => index === region),
    async player(player, at, more = {}) {
      const client = await world.connect({ player, ...more });
      expect(await settle(send(client, 'teleport', at))).toEqual(['done']);
      await world.step(3);
      return client;
    },
    /** Steps, and audits the store after each tick. */
    async stepAudited(ticks) {
      for (let left = ticks; left > 0; left--) {
        await world.step();
        expect(audit().faults).toEqual([]);
      }
    },
    /** The commands that are stored for a player, without the teleport that placed it. */
    ledger: (player) => audit().ledgers.get(player).slice(1),
    zoneOf: (region) => world.zones.find((zone) => zone.regions.includes(region)),
    owners: (id) => ownersOf(cluster, id),
    epochs: () => [...stored().regions].map(([, { zoneId, epoch }]) => ({ zoneId, epoch })),
  };
}
