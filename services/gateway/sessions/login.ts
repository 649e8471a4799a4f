import type { LoginDetails } from '../../../lib/cluster/entries.ts';
import { messageOf } from '../../../lib/runtime/errors.ts';
import type { Named } from '../../../lib/schema/layout.ts';
import { isRecord } from '../../../lib/schema/spec.ts';
import type { World } from '../snapshots/world.ts';
import type { Connection } from './connection.ts';
import type { GuestLimit } from './guest-limit.ts';
import { type Authenticate, Refusal } from './identity.ts';
import { acceptHello } from './shapes.ts';
import type { Ticket, Tickets } from './tickets.ts';

/** Turns hellos into tickets. */
export class Logins {
  constructor(
    private readonly gatewayId: string,
    private readonly authenticate: Authenticate,
    private readonly tickets: Tickets,
    private readonly guests: GuestLimit,
  ) {}

  /** Opens or resumes the player's session. Null if the client has gone meanwhile. Throws a `Refusal` if it can't. */
  async logIn(
    world: World,
    seat: number,
    connection: Connection,
    hello: Record<string, unknown>,
  ): Promise<Ticket | null> {
    const { tickets, guests } = this;
    const session = acceptHello(hello);
    const { id: player, claims } = await this.authenticate(hello);
    const params = paramsOf(world, hello);
    const details: LoginDetails = { player, claims, params, gateway: this.gatewayId, seat };
    const avatar = await tickets.newAvatar(player, world.atlas.grids[0].count);
    const address = hello.token === undefined ? guests.addressOf(connection.socket) : undefined;
    const isCharged = address !== undefined && !(await tickets.hasPlayer(player));
    // A client that has gone must not replace the session that its player has opened since.
    if (!connection.open) return null;
    const refund = isCharged ? guests.charge(address) : undefined;
    const login = { player, ...avatar, session, details: JSON.stringify(details) };
    return tickets.issue(login).catch((error: unknown) => {
      // Otherwise the retries during an outage would use the allowance up.
      refund?.();
      throw error;
    });
  }

  /** Tells the avatar again where its player is. It mends whatever has come between the two. */
  repeat({ login, id, session, connection }: Ticket): Promise<Ticket> {
    return this.tickets.issue({ ...login, newId: id, session, connection });
  }
}

function paramsOf({ model: { params, spec } }: World, hello: Record<string, unknown>): Named {
  // A client with a schema of its own may know params that the world does not.
  const isBound = spec.oldestClient !== undefined && hello.version !== undefined;
  const given =
    isBound && isRecord(hello.params)
      ? Object.fromEntries(Object.entries(hello.params).filter(([name]) => params.names.includes(name)))
      : hello.params;
  try {
    return params.named(params.acceptOver(params.initial, given));
  } catch (error) {
    throw new Refusal('params', messageOf(error));
  }
}
