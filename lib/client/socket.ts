import { onSecurePage } from './address.ts';
import { ShardlessError } from './errors.ts';

export { socketUrl } from './address.ts';

const ABNORMAL_CLOSE = 1006;

export interface SocketEvents {
  opened(): void;
  message(bytes: Uint8Array): void;
  /** Called once, and also when it never opened. */
  closed(status: number, detail: string): void;
}

export interface Socket {
  send(bytes: Uint8Array): void;
  close(): void;
}

/** Must not call `events` before it has returned. */
export type OpenSocket = (url: string, events: SocketEvents) => Socket;

export const inNode = globalThis.process?.versions?.node !== undefined;

export function importInNode<Module>(name: string): Promise<Module> {
  // Computed, so that bundlers leave it alone. A minifier would inline a constant.
  return import(/* @vite-ignore */ /* webpackIgnore: true */ [name].join('')) as Promise<Module>;
}

/** The browser's WebSocket, or in Node the `ws` package, which is faster than Node's own and there on Node 20. */
export async function platformSocket(): Promise<OpenSocket> {
  const ws = inNode ? await importInNode<{ default: typeof WebSocket }>('ws').catch(() => undefined) : undefined;
  const Implementation = ws?.default ?? globalThis.WebSocket;
  if (!Implementation) throw new ShardlessError('failed', 'there is no WebSocket here. Install the ws package');
  return (url, events) => {
    let socket: WebSocket;
    try {
      socket = new Implementation(url);
    } catch (error) {
      const advice = onSecurePage() && url.startsWith('ws:') ? ' A page on https needs a wss:// address.' : '';
      setTimeout(() => events.closed(ABNORMAL_CLOSE, `the WebSocket constructor threw ${String(error)}${advice}`));
      return { send() {}, close() {} };
    }
    let detail = '';
    // With `ws`, the default is a Buffer, which costs no copy.
    if (socket.binaryType === 'blob') socket.binaryType = 'arraybuffer';
    socket.onopen = () => events.opened();
    socket.onerror = (event) => (detail = (event as ErrorEvent).error?.code ?? (event as ErrorEvent).message ?? '');
    socket.onclose = ({ code }) => events.closed(code, detail);
    socket.onmessage = ({ data }) => events.message(data instanceof Uint8Array ? data : new Uint8Array(data));
    return {
      send: (bytes) => void (socket.readyState === socket.OPEN && socket.send(bytes as Uint8Array<ArrayBuffer>)),
      close: () => socket.close(1000),
    };
  };
}
