import type { Redis } from 'ioredis';

export type CountBytes = (purpose: string, direction: 'sent' | 'received', bytes: number) => void;

/** Reads the byte counts that sockets keep anyway, so that counting costs nothing for each command. */
export class RedisTraffic {
  private readonly readers = new Map<string, () => void>();

  constructor(private readonly count: CountBytes) {}

  /** A later client with the same purpose and server takes the earlier one's place. */
  watch(purpose: string, client: Redis, server = ''): void {
    let socket: Redis['stream'] | undefined;
    let [sent, received] = [0, 0];
    const read = (): void => {
      const { bytesWritten = sent, bytesRead = received } = socket ?? {};
      // A closing socket takes back what it could not send.
      this.count(purpose, 'sent', Math.max(0, bytesWritten - sent));
      this.count(purpose, 'received', Math.max(0, bytesRead - received));
      [sent, received] = [bytesWritten, bytesRead];
    };
    client.on('connect', () => {
      read();
      [socket, sent, received] = [client.stream, 0, 0];
    });
    this.readers.get(purpose + server)?.();
    this.readers.set(purpose + server, read);
  }

  /** Counts what has passed since the last call. */
  flush(): void {
    for (const read of this.readers.values()) read();
  }
}
