import type { LoginDetails } from '../../lib/cluster/entries.ts';
import { messageOf } from '../../lib/runtime/errors.ts';
import type { Named } from '../../lib/schema/layout.ts';
import type { Admission, Login } from '../../lib/store/store.ts';
import { PROTOCOL_VERSION } from '../../lib/wire/protocol.ts';
import type { Environment } from './environment.ts';
import { Refusal } from './identity.ts';
import type { World } from './world.ts';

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
  const newId = await environment.ids.next().catch(unavailable);
  // A client that has gone must not replace the session that its player has opened since.
  if (!isOpen()) return null;
  // New players are spread over the regions, any of which can run `join`.
  const newRegion = newId % world.grid.count;
  return submit(environment, {
    player: player.id,
    newId,
    newRegion,
    session: session as number,
    details: JSON.stringify(details),
  });
}

/** Tells the avatar again where its player is. It mends whatever has come between the two. */
export function repeatLogin(environment: Environment, { login, id, session, connection }: Ticket): Promise<Ticket> {
  return submit(environment, { ...login, newId: id, session, connection });
}

async function submit({ store }: Environment, login: Login): Promise<Ticket> {
  const admission = await store.login(login).catch(unavailable);
  // A later connection may be of the same session. The client finds out which when it connects again.
  if (admission === 'replaced') throw new Refusal(login.connection === undefined ? 'replaced' : 'moved', '');
  return { ...admission, login };
}

function unavailable(): never {
  throw new Refusal('unavailable', 'the store does not answer');
}

function paramsOf({ model: { params } }: World, given: unknown): Named {
  try {
    return params.named(params.acceptOver(params.initial, given));
  } catch (error) {
    throw new Refusal('params', messageOf(error));
  }
}
