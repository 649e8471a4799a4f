import { Model } from '../../../lib/model/model.ts';
import { type WorldSchema, worldSchemaOf } from '../../../lib/protocol/protocol.ts';
import type { SchemaSpec } from '../../../lib/schema/spec.ts';
import { Atlas } from '../../../lib/topology/atlas.ts';
import { HeardEvents } from '../events/heard-events.ts';
import { SnapshotEncoder } from './encoder.ts';
import { IncrementEncoder } from './increment-encoder.ts';

/** What a gateway derives from the world's schema. */
export class World {
  readonly model: Model;
  readonly atlas: Atlas;
  readonly encoder: SnapshotEncoder;
  readonly increments: IncrementEncoder;
  readonly events = new HeardEvents();
  readonly clientSpec: SchemaSpec;
  /** The same, as protocol 2 tells it. */
  readonly told: WorldSchema;
  /** Whether a snapshot can hold a map. */
  readonly showsMaps: boolean;
  private readonly weights: number[];

  constructor(
    readonly hash: string,
    spec: SchemaSpec,
  ) {
    this.model = new Model(spec);
    this.atlas = new Atlas(spec);
    this.encoder = new SnapshotEncoder(this.model);
    this.increments = new IncrementEncoder(this.model);
    this.told = worldSchemaOf(spec);
    this.clientSpec = this.told.schema;
    const { kinds, avatar } = this.model;
    this.showsMaps = avatar.owned.maps.length > 0 || kinds.list.some(({ shown }) => shown.maps.length > 0);
    this.weights = this.model.kinds.list.map(() => 1);
  }

  /** By kind. It is always the same array. */
  get priorities(): readonly number[] {
    return this.weights;
  }

  /** They belong to the rules, so the zones report them. */
  adoptPriorities(priorities: readonly number[]): void {
    priorities.forEach((priority, kind) => (this.weights[kind] = priority));
  }
}
