import type { Bus } from '../../lib/cluster/bus/bus.ts';
import * as survey from '../../lib/cluster/survey.ts';
import { type Entities, isUnseen } from '../../lib/model/entities.ts';
import type { Units } from '../../lib/model/units.ts';
import { plainOf } from '../../lib/model/state.ts';
import type { Cancel } from '../../lib/runtime/clock.ts';
import { NO_INDEX } from '../../lib/runtime/id-index.ts';
import { siteIdOf } from '../../lib/schema/spaces.ts';
import { clamp } from '../../lib/schema/values.ts';
import type { Atlas } from '../../lib/topology/atlas.ts';
import type { HostedRegion } from './placement/hosted-region.ts';
import type { Region } from './region/region.ts';

const LISTED_INSTANCES = 50;

/** Tells the inspector what a zone has, whenever it asks. */
export class Surveys {
  readonly close: Cancel;

  constructor(
    bus: Bus,
    zoneId: string,
    private readonly units: Units,
    private readonly atlas: Atlas,
    regions: ReadonlyMap<number, HostedRegion>,
    watchersOf: (region: HostedRegion, name: string) => string[],
  ) {
    this.close = bus.subscribe(survey.SURVEY_CHANNEL, (payload) => {
      const asked = survey.decodeSurvey<survey.Survey>(payload);
      if (!asked) return;
      const answer: survey.ZoneSurvey = { request: asked.request, zoneId, regions: [], instances: [] };
      const watchers = new Set<string>();
      for (const hosted of regions.values()) {
        const { region } = hosted;
        const { name, key } = region.site;
        const space = { id: siteIdOf(region.index), name, key };
        const isShown = space.id === asked.site;
        if (isShown) answer.regions.push(this.describe(hosted, asked.points));
        for (const player of asked.watched ? watchersOf(hosted, asked.watched) : []) watchers.add(player);
        if (region.instance && (isShown || `${name} ${key}`.toLowerCase().includes(asked.find ?? '')))
          answer.instances.push({ ...space, entities: region.entities.size, avatars: region.residents.avatars.size });
        if (asked.nearest && !isShown) continue;
        const [index, distance] = asked.nearest
          ? this.nearest(region, asked.nearest)
          : [region.entities.find(asked.entity ?? 0), 0];
        if (index === NO_INDEX || (answer.entity && answer.entity.distance <= distance)) continue;
        const fields = plainOf(region.entities.stateOf(index), units);
        answer.entity = {
          distance,
          space,
          region: this.numberOf(region.index),
          player: region.residents.avatars.get(index)?.player.id,
          fields: survey.abridged(fields),
        };
      }
      const rank = ({ id, avatars }: survey.InstanceSurvey): number =>
        id === asked.site ? Number.MAX_SAFE_INTEGER : avatars;
      answer.instances = answer.instances.sort((a, b) => rank(b) - rank(a)).slice(0, LISTED_INSTANCES);
      if (asked.watched)
        answer.watchers = { count: watchers.size, players: [...watchers].slice(0, survey.MOST_LISTED) };
      bus.publish(asked.replyTo, survey.encodeSurvey(answer));
    });
  }

  private numberOf(region: number): number {
    return region - siteIdOf(region);
  }

  private describe({ index, region, publisher }: HostedRegion, withPoints: boolean): survey.RegionSurvey {
    const { entities } = region;
    const counts = {
      index: this.numberOf(index),
      entities: entities.size - region.woken.records.size,
      handoffs: publisher.handoffs.count,
    };
    if (withPoints) {
      const rounded = (value: number): number => Math.round(value * 100) / 100;
      const points: [number, number, number][] = [];
      this.visit(entities, (each, x, y) => points.push([entities.kindOf(each).index, rounded(x), rounded(y)]));
      return { ...counts, points };
    }
    const side = survey.DENSITY_SIDE;
    const { x: across, y: down } = region.effects.units;
    const bounds = this.atlas.gridOf(index)?.bounds(index) ?? { x: 0, y: 0, width: across.max, height: down.max };
    const cell = (share: number): number => clamp(Math.floor(share * side), 0, side - 1);
    const density = new Array<number>(side * side).fill(0);
    this.visit(entities, (_, x, y) => {
      density[cell((y - bounds.y) / bounds.height) * side + cell((x - bounds.x) / bounds.width)]++;
    });
    return { ...counts, density };
  }

  private nearest({ entities }: Region, at: { x: number; y: number }): [index: number, distance: number] {
    let [best, least] = [NO_INDEX, Infinity];
    this.visit(entities, (each, x, y) => {
      const distance = (x - at.x) ** 2 + (y - at.y) ** 2;
      if (distance < least) [best, least] = [each, distance];
    });
    return [best, Math.sqrt(least)];
  }

  /** In world units. */
  private visit(entities: Entities, each: (index: number, x: number, y: number) => void): void {
    const { x, y } = this.units;
    const { positions } = entities.states;
    for (let index = 0; index < entities.end; index++) {
      if (entities.isPresent(index) && !isUnseen(entities.idOf(index)))
        each(index, x.fromFine(positions[3 * index]), y.fromFine(positions[3 * index + 1]));
    }
  }
}
