import type { IdSource } from '../../lib/cluster/id-source.ts';
import type { Clock } from '../../lib/runtime/clock.ts';
import type { Logger } from '../../lib/runtime/logger.ts';
import type { Store } from '../../lib/store/store.ts';
import type { Door } from './sessions/door.ts';
import type { Authenticate } from './sessions/identity.ts';
import type { Tally } from './metrics/metrics.ts';
import type { Session } from './sessions/session.ts';
import type { StoreFailures } from './metrics/store-failures.ts';
import type { OpenDatagrams } from './transport/transport.ts';

/** What the parts of one gateway share. */
export interface Environment {
  readonly gatewayId: string;
  readonly store: Store;
  readonly storeFailures: StoreFailures;
  readonly ids: IdSource;
  readonly clock: Clock;
  readonly logger: Logger;
  readonly tally: Tally;
  readonly door: Door;
  readonly authenticate: Authenticate;
  readonly budgetBytes: number;
  /** Absent if the gateway has no UDP port. */
  readonly openDatagrams: OpenDatagrams | undefined;
  /** By seat. */
  readonly sessions: Map<number, Session>;
}
