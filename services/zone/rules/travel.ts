import { isUnseen } from '../../../lib/model/entities.ts';
import type { Spaces } from '../../../lib/model/spaces.ts';
import { worldPointOf } from '../../../lib/model/units.ts';
import { isSameSpace, type Site, type SpaceName } from '../../../lib/schema/spaces.ts';
import type { CallState } from './call-state.ts';

/** The part of `ctx` that knows of spaces. Its caller has made sure that a rule is running. */
export class Travel {
  constructor(
    private readonly call: CallState,
    private readonly spaces: Spaces,
  ) {}

  get space(): SpaceName {
    const { name, key } = this.site;
    return Object.freeze({ name, key });
  }

  teleport(x: unknown, y: unknown, given: unknown): void {
    const { call, spaces } = this;
    const { scope, index } = call;
    const { states } = scope.entities;
    const target = given === undefined ? call.destination : spaces.accept(given);
    const origin = scope.siteOf(index);
    // The key of an instance that is closing already means the next one.
    const leaves = target !== null && (!isSameSpace(target, origin) || this.isClosed);
    const { units } = spaces.get((target ?? origin).name);
    const before = worldPointOf(states.pointOf(index), states.units!);
    const { name } = scope.entities.kindOf(index);
    const at = { x: units.x.toFine(x, name), y: units.y.toFine(y, name), z: units.z.toFine(before.z, name) };

    const from = call.destination?.from ?? { id: origin.id, name: origin.name, key: origin.key, ...before };
    call.destination = leaves ? { name: target.name, key: target.key, from } : null;
    call.teleports = true;
    states.units = units;
    states.set(index, at, states.values[index]);
  }

  closeSpace(): void {
    const { scope, index } = this.call;
    const { name, key } = scope.siteOf(index);
    if (key === null) throw new Error(`ctx.closeSpace closes an instance, and the space ${name} is none`);
    if (isUnseen(scope.entities.idOf(index)))
      throw new Error("an avatar that is logged out can't close its instance. Send a message to something in it");
    this.call.closes = true;
  }

  /** Where `spawn` puts an entity. */
  siteForSpawn(given: unknown): Site {
    const { call, site } = this;
    const target = given === undefined ? site : this.spaces.accept(given);
    if (call.destination && isSameSpace(target, site)) return { name: site.name, key: site.key };
    const { id, name, key } = call.scope.siteOf(call.index);
    if (!isSameSpace(target, { name, key })) return target;
    if (this.isClosed)
      throw new Error(
        `this ${name} is closing or has closed, so nothing can be spawned in it. Give ctx.spawn another space`,
      );
    return { id, name, key };
  }

  private get site(): Site {
    const { destination, scope, index } = this.call;
    return destination ?? scope.siteOf(index);
  }

  private get isClosed(): boolean {
    const { closes, scope, index } = this.call;
    return closes || scope.isClosed(index);
  }
}
