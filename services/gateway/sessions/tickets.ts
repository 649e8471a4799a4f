import { IdSource } from '../../../lib/cluster/id-source.ts';
import { NEEDS_LATER_SCHEMA } from '../../../lib/protocol/close-causes.ts';
import type { Admission, Login, Store } from '../../../lib/store/store.ts';
import type { StoreFailures } from '../metrics/store-failures.ts';
import { Refusal } from './identity.ts';

const ID_BLOCK = 4096;

/** A login that went through, and can be repeated. */
export interface Ticket extends Admission {
  readonly login: Login;
}

/** What logins ask of the store. A call that fails throws a `Refusal`. */
export class Tickets {
  private readonly ids: IdSource;

  constructor(
    private readonly store: Store,
    private readonly failures: StoreFailures,
  ) {
    this.ids = new IdSource(store, ID_BLOCK);
  }

  /** For a player who may be new. Those are spread over the regions of their home, any of which can run `join`. */
  async newAvatar(player: string, regions: number): Promise<Pick<Login, 'newId' | 'newRegion'>> {
    const { partitions } = this.store;
    const home = partitions.ofPlayer(player);
    const newId = await this.stored(this.ids.next(home));
    return { newId, newRegion: partitions.regionIn(home, regions, Math.floor(newId / partitions.count)) };
  }

  hasPlayer(player: string): Promise<boolean> {
    return this.stored(this.store.hasPlayer(player));
  }

  async issue(login: Login): Promise<Ticket> {
    const admission = await this.stored(this.store.login(login));
    if (admission === 'shelved') throw new Refusal('failed', NEEDS_LATER_SCHEMA);
    // A later connection may be of the same session. The client finds out which when it connects again.
    if (admission === 'replaced') throw new Refusal(login.connection === undefined ? 'replaced' : 'moved', '');
    return { ...admission, login };
  }

  private stored<Reply>(call: Promise<Reply>): Promise<Reply> {
    return call.catch((error: unknown) => {
      throw new Refusal('unavailable', this.failures.report('login', error));
    });
  }
}
