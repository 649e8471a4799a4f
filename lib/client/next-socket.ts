import type { Cancel, Clock } from '../runtime/clock.ts';
import { TO_CLIENT, decodeJson } from '../protocol/protocol.ts';
import { isSnapshot } from '../protocol/snapshot.ts';
import type { Credentials } from './credentials.ts';
import type { Socket } from './socket.ts';

const REDIRECT_MS = 5000;

/** The socket that a redirect has opened. It keeps what arrives, until that shows whether the session can go on there. */
export class NextSocket {
  readonly held: Uint8Array[] = [];
  readonly cancelTimeout: Cancel;

  constructor(
    readonly socket: Socket,
    readonly url: string,
    clock: Clock,
    private readonly credentials: Credentials,
    private readonly decide: (works: boolean) => void,
  ) {
    this.cancelTimeout = clock.after(REDIRECT_MS, () => decide(false));
  }

  hold(bytes: Uint8Array): void {
    if (bytes[0] === TO_CLIENT.goodbye) return this.decide(false);
    try {
      if (bytes[0] === TO_CLIENT.welcome) this.credentials.check(decodeJson(bytes).player);
    } catch {
      return this.decide(false);
    }
    this.held.push(bytes);
    if (isSnapshot(bytes)) this.decide(true);
  }
}
