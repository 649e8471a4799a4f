import type { Identity } from '../../lib/model/identity.ts';
import { type AnyEntity, type EntityState, plainOf, States } from '../../lib/model/state.ts';
import type { SortedMap } from '../../lib/schema/sorted-map.ts';
import { MAIN_SPACE } from '../../lib/schema/spaces.ts';
import type { Value } from '../../lib/schema/spec.ts';
import type { HostedRegion } from '../../services/zone/placement/hosted-region.ts';
import type { Rulebook } from '../../services/zone/rules/rulebook.ts';
import type { Zone } from '../../services/zone/zone.ts';
import type { SimulatedCluster } from './cluster.ts';

/** An entity as a test gets it, with some fields assigned, and with a `Map` for each map. */
export function copyOf(
  { selfMakers, model, spaces }: Rulebook,
  state: EntityState,
  identity: Identity,
  changes: object | undefined,
  space = MAIN_SPACE,
): AnyEntity {
  const { kind } = state;
  const states = new States();
  states.set(0, state, state.values);
  states.open = 0;
  states.units = spaces.get(space).units;
  states.before = state.values;
  Object.assign(selfMakers[kind.index](states, 0, identity), changes);
  const copy = plainOf({ ...state, ...states.pointOf(0), values: states.values[0] }, model.units, identity);
  for (const field of kind.all.maps)
    copy[kind.all.names[field]] = new Map(states.values[0][field] as SortedMap<Value>) as never;
  return copy;
}

/** Assigns a resident's fields as one of its own rules would. */
export function assignAsRule(
  cluster: SimulatedCluster,
  { zone, hosted }: { zone: Zone; hosted: HostedRegion },
  index: number,
  fields: object,
): void {
  const { caller, hosting } = zone.parts;
  caller.enter(hosted.region.effects, zone.ticker.tick);
  caller.begin(index, 'set', (self) => void Object.assign(self as object, fields)).run();
  if (caller.end() === 'failed') throw cluster.ruleErrors.pop()!.error;
  hosting.wake(hosted.index);
}
