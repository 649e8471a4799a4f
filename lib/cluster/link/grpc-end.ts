import type { Writable } from 'node:stream';
import { CLOSE_GRACE_MS } from './grpc-settings.ts';
import type { LinkEnd } from './link.ts';

/** Either end of a gRPC stream. It is open, then closing while what was sent drains, then finished. */
export class GrpcEnd<Outgoing> implements LinkEnd<Outgoing> {
  private state: 'open' | 'closing' | 'finished' = 'open';
  private grace: NodeJS.Timeout | undefined;

  constructor(
    private readonly stream: Writable,
    private readonly onFinish: (reason: string) => void,
  ) {}

  get finished(): boolean {
    return this.state === 'finished';
  }

  send(message: Outgoing): void {
    if (this.state === 'open') this.stream.write(message);
  }

  backlog(): number {
    // In object mode this counts messages, the one being written included.
    return this.finished ? 0 : this.stream.writableLength;
  }

  close(): void {
    if (this.state !== 'open') return;
    this.state = 'closing';
    this.stream.end();
    this.grace = setTimeout(() => this.finish('closed without an answer from the peer'), CLOSE_GRACE_MS);
  }

  /** Only the first call counts. */
  finish(reason: string): void {
    if (this.finished) return;
    this.state = 'finished';
    clearTimeout(this.grace);
    this.onFinish(reason);
  }
}
