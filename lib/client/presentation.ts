import type { Clock } from '../runtime/clock.ts';
import type { Model } from '../model/model.ts';
import type { AnyEntity } from '../model/state.ts';
import { Drawn } from './drawn.ts';
import type { Applied } from './history.ts';
import type { Inputs } from './inputs.ts';
import { Interpolation } from './interpolation.ts';
import { Prediction, type Move } from './prediction.ts';
import type { Replica } from './replica.ts';

/** A game that has not drawn for this long is taken to be looking at its latest snapshot. */
const DRAWING_MS = 500;

/** What the player sees, as opposed to what the client knows. It costs next to nothing until it is used. */
export class Presentation {
  readonly drawn: Drawn;
  private readonly interpolation: Interpolation;
  private prediction: Prediction | null = null;
  private latest: { snapshot: Applied; selfId: number } | null = null;

  constructor(
    private readonly model: Model,
    private readonly clock: Clock,
    private readonly replica: Replica,
    private readonly inputs: Inputs,
  ) {
    this.interpolation = new Interpolation(model);
    this.drawn = new Drawn(clock, replica);
  }

  get predicting(): boolean {
    return this.prediction !== null;
  }

  get corrections(): number {
    return this.prediction?.corrections ?? 0;
  }

  /** The tick that the player is looking at. */
  get viewTick(): number {
    const { tick, drawnAt } = this.interpolation;
    return this.clock.now() - drawnAt < DRAWING_MS ? tick : this.replica.tick;
  }

  predict(move: Move): void {
    this.prediction = new Prediction(this.model, move);
    this.reconcile();
  }

  snapshot(snapshot: Applied, selfId: number): void {
    this.latest = { snapshot, selfId };
    this.interpolation.add(
      { tick: snapshot.tick, versions: this.replica.versions, units: this.replica.units },
      selfId,
      this.clock.now(),
    );
    this.drawn.noteSnapshot(this.interpolation.oldestTick);
    this.reconcile();
  }

  /** An input has been set or numbered. */
  inputsChanged(): void {
    const { prediction, inputs } = this;
    if (!prediction) return;
    for (const input of inputs.unacknowledged) prediction.apply(input);
    prediction.aim(this.clock.now(), inputs.nextAt, inputs.pending ? inputs.upcoming : null);
  }

  sample(): ReadonlyMap<number, AnyEntity> {
    const { interpolation, replica, drawn } = this;
    if (drawn.busy) return drawn.entities;
    const now = this.clock.now();
    interpolation.draw(now);
    const self = interpolation.figures.get(replica.self.id as number)?.entity;
    if (self) {
      for (const name of this.model.avatar.owned.names) self[name] = replica.self[name];
      this.prediction?.draw(self, now);
    }
    drawn.show(interpolation.figures, interpolation.tick);
    return drawn.entities;
  }

  private reconcile(): void {
    if (!this.prediction || !this.latest) return;
    this.prediction.reconcile(
      this.latest.snapshot,
      this.latest.selfId,
      this.replica.units,
      this.inputs.unacknowledged,
      this.clock.now(),
    );
    this.inputsChanged();
  }
}
