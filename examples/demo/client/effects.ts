import type { Id } from 'shardless';
import type { Brush } from './brush.ts';
import type { Entity, Game } from './page.ts';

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
    client.drawn.onEvent('gained', ({ amount }, from) => this.float(from, '#ffd75e', `+${amount} gold`));
    client.drawn.onEvent('said', ({ text }, from) => {
      this.playing = this.playing.filter(({ id }) => id !== from);
      this.add(from, 4000, (brush) => brush.text('#ffffff', `“${text}”`, 0, -2.5, 0.75));
    });
    client.drawn.on('leave', (entity, reason) => {
      if (reason === 'despawned') this.play(entity, 300, (brush, age) => brush.arc('#ffffff', 0.12, 0, 0, 0.5 + age));
    });
  }

  draw(brush: Brush, entities: ReadonlyMap<Id, Entity>) {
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

  private float(id: Id, colour: string, text: string) {
    this.add(id, 900, (brush, age) => brush.text(colour, text, 0, -2 - 1.5 * age, 0.9));
  }

  private add(id: Id, lifeMs: number, draw: Effect['draw']) {
    const source = this.client.sample().get(id);
    if (source) this.play(source, lifeMs, draw);
  }

  private play({ id, x, y }: Entity, lifeMs: number, draw: Effect['draw']) {
    this.playing.push({ id, x, y, startMs: performance.now(), lifeMs, draw });
  }

  private forgetFinished() {
    this.playing = this.playing.filter(({ startMs, lifeMs }) => performance.now() < startMs + lifeMs);
  }
}
