import type { IdSource } from '../../lib/cluster/id-source.ts';
import type { Atlas } from '../../lib/topology/atlas.ts';
import type { Clock } from '../../lib/runtime/clock.ts';
import type { Logger } from '../../lib/runtime/logger.ts';
import type { Random } from '../../lib/runtime/random.ts';
import type { AnyRules } from '../../lib/schema/game.ts';
import type { Store } from '../../lib/store/store.ts';
import type { Model } from '../../lib/model/model.ts';
import type { GatewayLinks } from './interest/gateway-links.ts';
import type { Scene } from './interest/scene.ts';
import type { ZoneMetrics } from './metrics.ts';
import type { EntityMaker } from './rules/entity.ts';
import type { RuleErrors } from './rules/rule-errors.ts';
import type { Watchdog } from './rules/watchdog.ts';

/** What the parts of one zone share. */
export interface Environment {
  readonly zoneId: string;
  readonly model: Model;
  readonly schemaHash: string;
  readonly rules: AnyRules;
  readonly grid: Atlas;
  readonly entities: EntityMaker;
  readonly scene: Scene;
  readonly links: GatewayLinks;
  readonly store: Store;
  readonly ids: IdSource;
  readonly clock: Clock;
  readonly random: Random;
  readonly logger: Logger;
  readonly metrics: ZoneMetrics;
  readonly errors: RuleErrors;
  readonly watchdog: Watchdog;
  /** How long an avatar stays after its socket has gone. */
  readonly graceTicks: number;
}
