import type { LoginDetails } from '../../../lib/cluster/entries.ts';
import type { Allowance } from '../../../lib/runtime/allowance.ts';
import { messageOf } from '../../../lib/runtime/errors.ts';
import type { Named } from '../../../lib/schema/layout.ts';
import type { Admission, Login } from '../../../lib/store/store.ts';
import { PROTOCOL_VERSION } from '../../../lib/protocol/protocol.ts';
import type { Environment } from '../environment.ts';
import { Refusal } from './identity.ts';
import type { ClientSocket } from '../transport/transport.ts';
import type { World } from '../snapshots/world.ts';

const MAX_SESSION = 2 ** 48;

/** A login that went through, and can be repeated. */
export interface Ticket extends Admission {
  readonly login: Login;
}

/** Checks a hello, and opens or resumes its player's session. Throws a `Refusal` if it can't. */
export async function logIn(
  environment: Environment,
  world: World,
  seat: number,
  socket: ClientSocket,
  hello: Record<string, unknown>,
  isOpen: () => boolean,
): Promise<Ticket | null> {
  const { protocol, session } = hello;
  if (protocol !== PROTOCOL_VERSION) throw new Refusal('version', `it speaks version ${PROTOCOL_VERSION}`);
  if (
    session !== undefined &&
    !(Number.isInteger(session) && (session as number) >= 0 && (session as number) < MAX_SESSION)
  ) {
    throw new Refusal('malformed', 'the session is not one that a gateway gave');
  }
  const player = await environment.authenticate(hello);
  const params = paramsOf(world, hello.params);
  const details: LoginDetails = {
    player: player.id,
    claims: player.claims,
    params,
    gateway: environment.gatewayId,
    seat,
  };
  const newId = await stored(environment, environment.ids.next());
  const allowance = hello.token === undefined ? await allowanceIfNew(environment, socket, player.id) : undefined;
  // A client that has gone must not replace the session that its player has opened since.
  if (!isOpen()) return null;
  if (allowance && !allowance.take(1, environment.clock.now())) {
    environment.tally.metrics.refusedGuests.inc();
    throw new Refusal('address', 'it has made too many new guests, so try again in a few minutes');
  }
  // New players are spread over the regions, any of which can run `join`.
  const newRegion = newId % world.grid.count;
  const login = { player: player.id, newId, newRegion, session: session as number, details: JSON.stringify(details) };
  return submit(environment, login).catch((error: unknown) => {
    // Otherwise the retries during an outage would use it up.
    allowance?.giveBack(1);
    throw error;
  });
}

/** What this guest's login is charged to: nothing if the guest is returning, or its address has no limit. */
async function allowanceIfNew(
  environment: Environment,
  socket: ClientSocket,
  guest: string,
): Promise<Allowance | undefined> {
  const { door, store } = environment;
  const address = door.keyOf(socket);
  if (address === undefined || (await stored(environment, store.hasPlayer(guest)))) return undefined;
  return door.newGuests.allowanceOf(address);
}

/** Tells the avatar again where its player is. It mends whatever has come between the two. */
export function repeatLogin(environment: Environment, { login, id, session, connection }: Ticket): Promise<Ticket> {
  return submit(environment, { ...login, newId: id, session, connection });
}

async function submit(environment: Environment, login: Login): Promise<Ticket> {
  const admission = await stored(environment, environment.store.login(login));
  // A later connection may be of the same session. The client finds out which when it connects again.
  if (admission === 'replaced') throw new Refusal(login.connection === undefined ? 'replaced' : 'moved', '');
  return { ...admission, login };
}

function stored<Reply>({ storeFailures }: Environment, call: Promise<Reply>): Promise<Reply> {
  return call.catch((error: unknown) => {
    throw new Refusal('unavailable', storeFailures.report('login', error));
  });
}

function paramsOf({ model: { params } }: World, given: unknown): Named {
  try {
    return params.named(params.acceptOver(params.initial, given));
  } catch (error) {
    throw new Refusal('params', messageOf(error));
  }
}
