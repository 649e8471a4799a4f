import { onTestFinished } from 'vitest';
import game from '../../examples/demo/game.ts';
import { untimedWorld } from '../support/untimed-world.ts';

/** The demo on two zones, with these players in its camp. A player's id is their name. */
export async function camp(...names: string[]) {
  const world = await untimedWorld(game, { zones: 2, graceSeconds: 0 });
  onTestFinished(async () => {
    const letters = await world.deadLetters();
    await world.close();
    if (letters.length > 0) throw new Error(`dead letters: ${JSON.stringify(letters)}`);
  });
  const logIn = async (player: string, name = player) => {
    const client = await world.connect({ player, params: { name } });
    const heard = [];
    for (const event of ['notice', 'said', 'guildSaid']) client.onEvent(event, ({ text }) => heard.push(text));
    await world.step(6);
    return Object.assign(client, {
      heard,
      /** Resolves to the reason if it fails, and waits for what it has sent. */
      async run(command: string, payload = {}) {
        const outcome = await world.until(client.command(command, payload).catch(({ reason }) => reason));
        await world.step(6);
        return outcome;
      },
      async logOut() {
        await client.close();
        await world.until(() => !world.get(client.self.id));
      },
      goods: () => ({ gold: client.self.gold, ...Object.fromEntries(client.self.bag) }),
    });
  };
  const players = [];
  for (const name of names) players.push(await logIn(name));
  const invite = async (host, guest, what: string) =>
    (await host.run('invite', { to: guest.self.id, what })) ??
    (await guest.run('answer', { from: host.self.id, what, yes: true }));
  return { world, players, logIn, invite };
}

export const inView = (client, kind: string) => [...client.entities.values()].filter((entity) => entity.kind === kind);
