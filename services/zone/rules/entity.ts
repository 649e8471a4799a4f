import type { Letter } from '../../../lib/cluster/entries.ts';
import type { AnyKindRules, AnyRules } from '../../../lib/schema/game.ts';
import { isRecord, type Values } from '../../../lib/schema/spec.ts';
import { refuse, ValueError } from '../../../lib/schema/values.ts';
import type { KindModel, Model } from '../../../lib/model/model.ts';
import type { Point } from '../../../lib/model/space.ts';
import { selfMaker, State, type AnyEntity } from '../../../lib/model/state.ts';
import type { Track } from '../../../lib/replication/track.ts';
import type { Version } from '../../../lib/replication/version.ts';
import type { OwedEvent } from '../interest/scene-event.ts';
import type { Holding } from '../interest/scene.ts';
import type { Avatar } from './avatar.ts';

/** An entity that this zone owns. */
export class Entity extends State {
  readonly self: AnyEntity;
  /** Messages and timers that wait for it, by the tick at which they are due. */
  mail: Letter[] | null = null;
  avatar: Avatar | null = null;
  /** Its rules run from this tick on. */
  firstTick = 0;
  /** It was despawned or logged out in this tick, and no more of its rules run. */
  ended = false;

  /** Its fine position when it was last published. */
  readonly last: Point = { x: 0, y: 0, z: 0 };
  /** Null for one that was only just made: it may turn out to belong to another region. */
  track: Track | null = null;
  holding: Holding | null = null;
  publishedValues: Values | null = null;
  /** Until it is published: how it arrived, if nobody has been shown that. */
  unseen: Version | null = null;
  owedEvents: OwedEvent[] | null = null;
  /** It is in its region's list of entities to look at when publishing. */
  active = false;
  /** Since it was last committed: its position has changed; something else has. */
  moved = false;
  changed = false;

  constructor(
    id: number,
    kind: KindModel,
    values: Values,
    readonly rules: AnyKindRules,
    makeSelf: (state: State) => AnyEntity,
  ) {
    super(id, kind, values);
    this.self = makeSelf(this);
  }

  /** Takes its position as the one that the next tick starts from. */
  settle(): void {
    this.last.x = this.x;
    this.last.y = this.y;
    this.last.z = this.z;
  }
}

export class EntityMaker {
  private readonly kinds: { rules: AnyKindRules; makeSelf: (state: State) => AnyEntity }[];

  constructor(
    private readonly model: Model,
    rules: AnyRules,
  ) {
    this.kinds = model.kinds.list.map((kind) => ({
      rules: rules.entities?.[kind.name] ?? {},
      makeSelf: selfMaker(kind, model.space),
    }));
  }

  /** `at` is in world units. */
  make(id: number, kind: KindModel, values: Values, at: { x?: unknown; y?: unknown; z?: unknown }): Entity {
    const { space } = this.model;
    const { rules, makeSelf } = this.kinds[kind.index];
    const entity = new Entity(id, kind, values, rules, makeSelf);
    entity.x = space.x.toFine(at.x, kind.name);
    entity.y = space.y.toFine(at.y, kind.name);
    entity.z = space.z.toFine(at.z ?? 0, kind.name);
    entity.settle();
    return entity;
  }

  /** Checks what a game passed to `spawn`. */
  spawn(id: number, kindName: string, given: unknown): Entity {
    const kind = this.model.kinds.get(kindName);
    if (kind === this.model.avatar) throw new ValueError(`a ${kind.name} is an avatar, which only a login can make`);
    if (!isRecord(given)) refuse(`the fields of a new ${kind.name}`, 'an object with x and y', given);
    const { x, y, z, ...fields } = given;
    if (z !== undefined && !this.model.space.elevated) throw new ValueError(`${kind.name}.z needs world.elevation`);
    return this.make(id, kind, kind.all.acceptOver(kind.all.initial, fields), { x, y, z });
  }
}
