import { setTimeout as sleep } from 'node:timers/promises';
import { expect, vi } from 'vitest';
import { PATIENCE_MS } from '../../support/node-process.ts';
import { waitFor } from '../../support/wait.ts';
import type { Build } from './builds.ts';
import { guest, type Service, type World } from './world.ts';

/** One in each region of the studio's game, and all in sight of one another. */
const CORNERS = [
  { x: 95, y: 95 },
  { x: 105, y: 95 },
  { x: 105, y: 105 },
  { x: 95, y: 105 },
];
const OUT_OF_SIGHT = { x: 10, y: 190 };
const STARTING_GOLD = 1000;
/** Twice the game's precision, since both of two views may be off by it. */
const TOLERANCE = 0.02;
const STEER_MS = 50;

/** Retries a check until it passes, and fails with its last error. */
export const eventually = <T>(check: () => T | Promise<T>) => vi.waitFor(check, { timeout: PATIENCE_MS, interval: 50 });

/** Rejects, and says for what it waited, if a promise hangs. */
export function within<T>(promise: Promise<T>, what: string): Promise<T> {
  const late = sleep(PATIENCE_MS, null, { ref: false }).then(() => {
    throw new Error(`Waited ${PATIENCE_MS} ms for ${what}`);
  });
  return Promise.race([promise, late]);
}

export const command = (client, name: string, payload: object) =>
  within(client.command(name, payload), `the answer to ${name}`);

/** Walks by input to within two units of a place, and lets go. */
export async function walk(client, to: { x: number; y: number }): Promise<void> {
  const deadline = performance.now() + PATIENCE_MS;
  for (; ; await sleep(STEER_MS)) {
    const [dx, dy] = [to.x - client.self.x, to.y - client.self.y];
    const distance = Math.hypot(dx, dy);
    if (distance < 2) return client.setInput({ dx: 0, dy: 0 });
    if (performance.now() > deadline) throw new Error(`The avatar stayed ${distance} from ${JSON.stringify(to)}`);
    // Slower when near, or a late snapshot would make it overshoot.
    const scale = Math.max(distance, 6);
    client.setInput({ dx: dx / scale, dy: dy / scale });
  }
}

/** Players of the studio's game, with the books of what each should own. The last stands out of the others' sight. */
export class Party {
  private rounds = 0;

  private constructor(
    private readonly world: World,
    readonly members,
  ) {}

  /** The players take the SDKs in turn. */
  static async gather(world: World, sdks: Build[], urls: string[]): Promise<Party> {
    const members = [...CORNERS, OUT_OF_SIGHT].map((place, i) => {
      return { name: `p${i}`, sdk: sdks[i % sdks.length], place, gold: STARTING_GOLD, logins: 0, heard: [] };
    });
    const party = new Party(world, members);
    await Promise.all(members.map((member) => party.logIn(member, urls)));
    return party;
  }

  async logIn(member, urls: string[]): Promise<void> {
    const { name, sdk, place } = member;
    await member.client?.close();
    member.client = await this.world.connect(sdk, urls, { guest: guest(name), params: { name, ...place } });
    member.id ??= member.client.self.id;
    member.logins++;
    member.client.onEvent('heard', ({ text, audience }, from) => member.heard.push({ text, audience, from }));
  }

  /** Crosses every border with payments on their way, and then checks every view, event and purse. */
  async play(zones: Service[]): Promise<void> {
    this.rounds++;
    await this.trade(zones.map(({ pid }) => pid));
    await this.checkViews();
    await this.checkEvents();
    await this.checkBooks();
  }

  checkBooks(): Promise<void> {
    const books = ({ id, name, gold, logins }) => ({ id, name, gold, logins });
    return eventually(() =>
      expect(this.members.map(({ client }) => books(client.self))).toEqual(this.members.map(books)),
    );
  }

  private get walkers() {
    return this.members.slice(0, -1);
  }

  /** Laps go on until each zone has run each walker, since a new zone takes its regions in its own time. */
  private async trade(pids: number[]): Promise<void> {
    const deadline = performance.now() + PATIENCE_MS;
    const laps = this.walkers.map(async (member, i) => {
      const hosts = new Set<number>();
      for (let step = 1; ; step++) {
        const [payee, amount] = [this.members[(i + 1 + (step % 4)) % this.members.length], i + 1];
        const paying = command(member.client, 'pay', { to: payee.id, amount });
        await Promise.all([paying, walk(member.client, CORNERS[(i + step) % CORNERS.length])]);
        member.gold -= amount;
        payee.gold += amount;
        hosts.add(member.client.self.host);
        if (step % CORNERS.length > 0) continue;
        if (pids.every((pid) => hosts.has(pid))) return;
        if (performance.now() > deadline)
          throw new Error(`Of the zones ${pids}, only ${[...hosts]} ran ${member.name}`);
      }
    });
    await Promise.all(laps);
  }

  private checkViews(): Promise<void> {
    return eventually(() => {
      for (const member of this.members) {
        const others = this.walkers.includes(member) ? this.walkers : [member];
        const seen = [...member.client.entities.values()].filter(({ kind }) => kind === 'player');
        expect(seen.map(({ name }) => name).sort()).toEqual(others.map(({ name }) => name));
        for (const { id, client } of others) {
          const [view, { name, host, paid, x, y }] = [member.client.entities.get(id), client.self];
          expect(view).toMatchObject({ name, host, paid });
          expect(Math.max(Math.abs(view.x - x), Math.abs(view.y - y))).toBeLessThanOrEqual(TOLERANCE + 1e-9);
        }
      }
    });
  }

  private async checkEvents(): Promise<void> {
    const text = `round ${this.rounds}`;
    const count = (listener, speaker, audience) =>
      listener.heard.filter((e) => e.text.startsWith(text) && e.from === speaker.id && e.audience === audience).length;
    await Promise.all(
      this.walkers.map(async (speaker) => {
        await command(speaker.client, 'announce', { text, audience: 'self' });
        await command(speaker.client, 'announce', { text, audience: 'everyone' });
        // These come at most once, and a border that is late may lose one.
        let attempt = 0;
        const allHaveHeard = async () => {
          await command(speaker.client, 'announce', { text: `${text}, try ${++attempt}`, audience: 'nearby' });
          return this.walkers.every((listener) => count(listener, speaker, 'nearby') > 0);
        };
        await waitFor(allHaveHeard, `everyone near ${speaker.name} to hear it`, PATIENCE_MS);
      }),
    );
    await eventually(() => {
      for (const listener of this.members) {
        for (const speaker of this.walkers) {
          const what = `what ${listener.name} heard from ${speaker.name}`;
          expect(count(listener, speaker, 'everyone'), what).toBe(1);
          expect(count(listener, speaker, 'self'), what).toBe(listener === speaker ? 1 : 0);
          expect(count(listener, speaker, 'nearby') > 0, what).toBe(this.walkers.includes(listener));
        }
      }
    });
    for (const { heard } of this.members) expect(new Set(heard.map((e) => JSON.stringify(e))).size).toBe(heard.length);
  }
}
