import type { Id, Target } from 'shardless';
import type { Demo } from '../../schema.ts';
import { describe } from '../../goods.ts';
import type { Entity, Game } from '../../play.ts';
import type { Brush } from './brush.ts';

/** The chat has all of a longer line. */
const BUBBLE_LENGTH = 40;

interface Effect {
  /** The entity that it follows, and where that was last seen. */
  id: Id;
  x: number;
  y: number;
  startMs: number;
  lifeMs: number;
  /** `age` runs from 0 to 1. */
  draw(brush: Brush, age: number): void;
}

/** Turns the game's events into arrows, numbers and speech, as the drawing reaches them. */
export class Effects {
  private playing: Effect[] = [];

  constructor(private readonly client: Game) {
    client.drawn.onEvent('shot', ({ angle, range }, from) =>
      this.add(from, 220, (brush, age) =>
        brush.at(0, 0, angle, () =>
          brush.line('#fff6d8', 0.14, [
            [range * age * age, 0],
            [range * Math.sqrt(age), 0],
          ]),
        ),
      ),
    );
    client.drawn.onEvent('hurt', ({ damage }, from) => this.float(from, '#ff8577', `−${damage}`));
    client.drawn.onEvent('gained', ({ amount, ware }, from) =>
      this.float(from, '#ffd75e', `+${describe({ ware, count: amount })}`),
    );
    client.drawn.onEvent('breathed', ({ angle, range }, from) =>
      this.add(from, 600, (brush, age) =>
        brush.at(0, 0, angle, () => {
          for (let i = 1; i <= 6; i++)
            brush.blob(i % 2 ? '#ff7a2eb0' : '#ffd75eb0', (range * Math.min(1, 2 * age) * i) / 6, 0, 0.3 * i);
        }),
      ),
    );
    client.drawn.onEvent('said', ({ text }, from) => {
      this.playing = this.playing.filter(({ id }) => id !== from);
      const letters = Array.from(new Intl.Segmenter().segment(text), ({ segment }) => segment);
      const shown = letters.length > BUBBLE_LENGTH ? `${letters.slice(0, BUBBLE_LENGTH).join('')}…` : text;
      this.add(from, 4000, (brush) => brush.text('#ffffff', `“${shown}”`, 0, -3, 0.75));
    });
    client.on('space', () => (this.playing = []));
    client.drawn.on('leave', (entity, reason) => {
      if (reason === 'despawned') this.play(entity, 300, (brush, age) => brush.arc('#ffffff', 0.12, 0, 0, 0.5 + age));
    });
  }

  draw(brush: Brush, entities: ReadonlyMap<Id, Entity>): void {
    this.forgetFinished();
    for (const effect of this.playing) {
      const age = Math.min(1, (performance.now() - effect.startMs) / effect.lifeMs);
      const { x, y } = entities.get(effect.id) ?? effect;
      Object.assign(effect, { x, y });
      brush.at(x, y, 0, () => {
        brush.context.globalAlpha = Math.min(1, 4 * (1 - age));
        effect.draw(brush, age);
      });
    }
  }

  private float(id: Target<Demo>, colour: string, text: string): void {
    this.add(id, 900, (brush, age) => brush.text(colour, text, 0, -2 - 1.5 * age, 0.9));
  }

  private add(id: Target<Demo>, lifeMs: number, draw: Effect['draw']): void {
    const source = typeof id === 'number' && this.client.sample().get(id);
    if (source) this.play(source, lifeMs, draw);
  }

  private play({ id, x, y }: Entity, lifeMs: number, draw: Effect['draw']): void {
    this.playing.push({ id, x, y, startMs: performance.now(), lifeMs, draw });
  }

  private forgetFinished() {
    this.playing = this.playing.filter(({ startMs, lifeMs }) => performance.now() < startMs + lifeMs);
  }
}
