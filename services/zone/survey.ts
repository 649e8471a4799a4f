import type { Bus } from '../../lib/cluster/bus/bus.ts';
import * as survey from '../../lib/cluster/survey.ts';
import { type Entities, isUnseen } from '../../lib/model/entities.ts';
import type { Space } from '../../lib/model/space.ts';
import { plainOf } from '../../lib/model/state.ts';
import type { Cancel } from '../../lib/runtime/clock.ts';
import { NO_INDEX } from '../../lib/runtime/id-index.ts';
import { clamp } from '../../lib/schema/values.ts';
import type { Atlas } from '../../lib/topology/atlas.ts';
import type { HostedRegion } from './placement/hosted-region.ts';
import type { Region } from './region/region.ts';

/** Tells the inspector what a zone has, whenever it asks. */
export class Surveys {
  readonly close: Cancel;

  constructor(
    bus: Bus,
    zoneId: string,
    private readonly space: Space,
    private readonly atlas: Atlas,
    regions: ReadonlyMap<number, HostedRegion>,
  ) {
    this.close = bus.subscribe(survey.SURVEY_CHANNEL, (payload) => {
      const asked = survey.decodeSurvey<survey.Survey>(payload);
      if (!asked) return;
      const answer: survey.ZoneSurvey = { request: asked.request, zoneId, regions: [] };
      for (const hosted of regions.values()) {
        const { region } = hosted;
        answer.regions.push(this.describe(hosted, asked.points));
        const index = asked.nearest ? this.nearest(region, asked.nearest) : region.entities.find(asked.entity ?? 0);
        if (index === NO_INDEX) continue;
        const fields = plainOf(region.entities.stateOf(index), space);
        answer.entity = { region: region.index, player: region.residents.avatars.get(index)?.player.id, fields };
      }
      bus.publish(asked.replyTo, survey.encodeSurvey(answer));
    });
  }

  private describe({ index, region, publisher }: HostedRegion, withPoints: boolean): survey.RegionSurvey {
    const { entities } = region;
    const counts = { index, entities: entities.size - region.woken.records.size, handoffs: publisher.handoffs.count };
    if (withPoints) {
      const rounded = (value: number): number => Math.round(value * 100) / 100;
      const points: [number, number, number][] = [];
      this.visit(entities, (each, x, y) => points.push([entities.kindOf(each).index, rounded(x), rounded(y)]));
      return { ...counts, points };
    }
    const side = survey.DENSITY_SIDE;
    const bounds = this.atlas.bounds(index);
    const cell = (share: number): number => clamp(Math.floor(share * side), 0, side - 1);
    const density = new Array<number>(side * side).fill(0);
    this.visit(entities, (_, x, y) => {
      density[cell((y - bounds.y) / bounds.height) * side + cell((x - bounds.x) / bounds.width)]++;
    });
    return { ...counts, density };
  }

  private nearest({ index, entities }: Region, at: { x: number; y: number }): number {
    let [best, least] = [NO_INDEX, Infinity];
    if (this.atlas.at(at.x, at.y) !== index) return best;
    this.visit(entities, (each, x, y) => {
      const distance = (x - at.x) ** 2 + (y - at.y) ** 2;
      if (distance < least) [best, least] = [each, distance];
    });
    return best;
  }

  /** In world units. */
  private visit(entities: Entities, each: (index: number, x: number, y: number) => void): void {
    const { x, y } = this.space;
    const { positions } = entities.states;
    for (let index = 0; index < entities.end; index++) {
      if (entities.isPresent(index) && !isUnseen(entities.idOf(index)))
        each(index, x.fromFine(positions[3 * index]), y.fromFine(positions[3 * index + 1]));
    }
  }
}
