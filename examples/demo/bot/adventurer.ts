import { aim, SHOT_RANGE } from '../archery.ts';
import { hasMate } from '../mates.ts';
import { mateOf, type Entity } from '../play.ts';
import { bearing, CAMP, CRYPT, distance, inCamp, type Point } from '../terrain.ts';
import type { Bot } from './bot.ts';

const PREY = ['wolf', 'ghoul', 'lich'];
const FIGHT_RANGE = 16;
const LOOT_RANGE = 12;
const FOLLOW_RANGE = 3.5;
const TRIP_SECONDS = 30;

/** Rests in the camp, hunts in the wood, and goes down the crypt with its party. */
export class Adventurer {
  private goal: Point = CAMP;
  private isOut = false;
  private wasInCrypt = false;

  constructor(private readonly bot: Bot) {}

  act(): void {
    const { bot } = this;
    const { client } = bot;
    const { self } = client;
    if (self.hp === 0) return;
    if (self.hp < 40 && self.bag.has('potion')) bot.attempt(client.command('drink'));
    const near = [...client.entities.values()]
      .filter((other) => other.id !== self.id && distance(self, other) < SHOT_RANGE)
      .sort((a, b) => distance(self, a) - distance(self, b));
    const isFighting = this.fight(near);
    const goal = bot.leader === null ? this.roam(near) : this.follow();
    const loot = near.find(
      (other) => (other.kind === 'coins' || other.kind === 'drop') && distance(self, other) < LOOT_RANGE,
    );
    // It leaves loot alone for a quarter of the time, so that a pile which it can't get to does not hold it for ever.
    const isGreedy = client.tick % 400 < 300 && (bot.leader === null || bot.chance(0.3));

    const to = isFighting ? self : loot && isGreedy ? loot : goal;
    const push = distance(self, to) < 1 ? 0 : Math.min(1, distance(self, to) / 5);
    client.setInput({ dx: push * Math.cos(bearing(self, to)), dy: push * Math.sin(bearing(self, to)) });
  }

  /** Shoots only where no other player is in the way. */
  private fight(near: Entity[]): boolean {
    const { client, context } = this.bot;
    const { self } = client;
    if (inCamp(self)) return false;
    const isBrave = context.index % 4 === 1 && self.hp > 60;
    const prey = near.find(
      (other) =>
        (PREY.includes(other.kind) || (other.kind === 'dragon' && isBrave)) && distance(self, other) < FIGHT_RANGE,
    );
    if (!prey) return false;
    const angle = bearing(self, prey);
    const others = near.filter(({ id }) => !hasMate(self, id));
    if (aim(self, angle, others).target !== prey) return false;
    const isRisky = others.some((other) => other.kind === 'player' && Math.cos(bearing(self, other) - angle) > 0.9);
    if (!isRisky) this.bot.attempt(client.command('shoot', { angle }));
    return !isRisky;
  }

  private follow(): Point {
    const { client, leader } = this.bot;
    const { self } = client;
    const isBelow = mateOf(client, leader)?.inCrypt ?? false;
    if (isBelow && inCamp(self)) this.bot.attempt(client.command('enterCrypt'));
    if (!isBelow && self.inCrypt) this.bot.attempt(client.command('leaveCrypt'));
    const seen = leader === null ? undefined : client.entities.get(leader);
    if (!seen) return self.inCrypt ? CRYPT.throne : CAMP;
    // Each has its own place beside the leader.
    const angle = 1.3 * self.mates.findIndex(({ id }) => id === self.id);
    return { x: seen.x + FOLLOW_RANGE * Math.cos(angle), y: seen.y + FOLLOW_RANGE * Math.sin(angle) };
  }

  private roam(near: Entity[]): Point {
    const { bot } = this;
    const { client, context } = bot;
    const { self } = client;
    if (self.inCrypt) return this.delve(near);
    if (this.wasInCrypt) [this.goal, this.isOut, this.wasInCrypt] = [CAMP, true, false];
    if (!bot.every('trip', TRIP_SECONDS * (0.3 + context.random()))) return this.goal;
    if (self.mates.length > 1 && inCamp(self) && bot.chance(0.6)) {
      bot.attempt(client.command('say', { text: 'To the crypt! Follow me.' }));
      bot.attempt(client.command('enterCrypt'));
    }
    this.isOut = this.goal === CAMP ? bot.chance(0.6) : !this.isOut;
    const [angle, far] = [
      2 * Math.PI * context.random(),
      this.isOut ? 25 + 55 * context.random() : 3 + 9 * context.random(),
    ];
    return (this.goal = { x: CAMP.x + far * Math.cos(angle), y: CAMP.y + far * Math.sin(angle) });
  }

  /** Waits at the door for the others, and goes on until nothing is left by the throne. */
  private delve(near: Entity[]): Point {
    const { client } = this.bot;
    const { self } = client;
    this.wasInCrypt = true;
    const isWaiting = self.mates.some(({ id }) => mateOf(client, id)?.inCrypt === false) && !this.bot.every('wait', 8);
    if (isWaiting && distance(self, CRYPT.door) < 4) return self;
    const isDone = distance(self, CRYPT.throne) < 4 && near.every(({ kind }) => kind === 'player');
    if (isDone) this.bot.attempt(client.command('leaveCrypt'));
    return near.find(({ kind }) => kind !== 'player') ?? CRYPT.throne;
  }
}
