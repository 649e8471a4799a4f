import { socketUrl } from '../../lib/client/socket.ts';
import { SetupError } from '../../lib/runtime/errors.ts';

/** A gateway's address from the command line, as the SDK will read it. */
export function gatewayUrl(address: string, what: string): string {
  try {
    return socketUrl(address);
  } catch {
    throw new SetupError(`${what}: "${address}" is no gateway's address. One looks like ws://localhost:7700.`);
  }
}
