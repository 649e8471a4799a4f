import type { Bus } from '../../lib/cluster/bus/bus.ts';
import * as survey from '../../lib/cluster/survey.ts';
import type { Cancel } from '../../lib/runtime/clock.ts';
import { clamp } from '../../lib/schema/values.ts';
import { plainOf } from '../../lib/model/state.ts';
import type { Environment } from './environment.ts';
import type { Region } from './ownership/region.ts';
import type { Entity } from './rules/entity.ts';

/** Tells the inspector what this zone has, whenever it asks. */
export function answerSurveys(environment: Environment, bus: Bus, regions: ReadonlyMap<number, Region>): Cancel {
  return bus.subscribe(survey.SURVEY_CHANNEL, (payload) => {
    const asked = survey.decodeSurvey<survey.Survey>(payload);
    if (!asked) return;
    const answer: survey.ZoneSurvey = { request: asked.request, zoneId: environment.zoneId, regions: [] };
    for (const region of regions.values()) {
      answer.regions.push(describe(environment, region, asked.points));
      const entity = asked.nearest
        ? nearest(environment, region, asked.nearest)
        : region.entities.get(asked.entity ?? 0);
      if (!entity) continue;
      const fields = plainOf(entity, environment.model.space);
      answer.entity = { region: region.index, player: entity.avatar?.record.player.id, fields };
    }
    bus.publish(asked.replyTo, survey.encodeSurvey(answer));
  });
}

function describe({ model: { space }, grid }: Environment, region: Region, withPoints: boolean): survey.RegionSurvey {
  const { index, entities } = region;
  const counts = { index, entities: entities.size, handoffs: region.publisher.handoffs.count };
  if (withPoints) {
    const rounded = (value: number): number => Math.round(value * 100) / 100;
    const points = Array.from(entities.values(), ({ kind, x, y }): [number, number, number] => [
      kind.index,
      rounded(space.x.fromFine(x)),
      rounded(space.y.fromFine(y)),
    ]);
    return { ...counts, points };
  }
  const side = survey.DENSITY_SIDE;
  const bounds = grid.bounds(index);
  const cell = (share: number): number => clamp(Math.floor(share * side), 0, side - 1);
  const density = new Array<number>(side * side).fill(0);
  for (const { x, y } of entities.values()) {
    density[
      cell((space.y.fromFine(y) - bounds.y) / bounds.height) * side +
        cell((space.x.fromFine(x) - bounds.x) / bounds.width)
    ]++;
  }
  return { ...counts, density };
}

function nearest(
  { model: { space }, grid }: Environment,
  region: Region,
  at: { x: number; y: number },
): Entity | undefined {
  if (grid.at(at.x, at.y) !== region.index) return undefined;
  const distance = ({ x, y }: Entity): number => (space.x.fromFine(x) - at.x) ** 2 + (space.y.fromFine(y) - at.y) ** 2;
  let best: Entity | undefined;
  for (const entity of region.entities.values()) if (!best || distance(entity) < distance(best)) best = entity;
  return best;
}
