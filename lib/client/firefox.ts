import type { Clock } from '../runtime/clock.ts';
import type { Random } from '../runtime/random.ts';
import type { OpenSocket } from './socket.ts';

// The figures of FailDelay in Firefox's netwerk/protocol/websocket/WebSocketChannel.cpp. The first is its worst case.
const FIRST_HOLD_MS = 400;
const HOLD_GROWTH = 1.5;
const LAST_HOLD_MS = 60_000;
/** A hold this short is waited out, so a brief outage sees only the address that was given. */
const BEARABLE_MS = 1000;

/**
 * After a WebSocket fails, Firefox holds back the next one to that host, port and path, whatever its query. A gateway
 * takes any path, so an attempt that would be held goes to a new path below the address. The address itself is still
 * tried as often as Firefox allows, for a proxy that passes no other.
 */
export function avoidingHolds(open: OpenSocket, clock: Clock, random: Random): OpenSocket {
  const holds = new Map<string, { failures: number; until: number; stuck: boolean }>();
  return (url, events) => {
    const hold = holds.get(url) ?? { failures: 0, until: 0, stuck: false };
    holds.set(url, hold);
    if (hold.stuck || hold.until - clock.now() > BEARABLE_MS) {
      hold.stuck = false;
      return open(url.replace(/\/?(?=\?|$)/, `/retry-${Math.floor(random() * 1e9)}`), events);
    }
    let connecting = true;
    const socket = open(url, {
      ...events,
      opened() {
        connecting = false;
        hold.failures = hold.until = 0;
        events.opened();
      },
      closed(status, detail) {
        if (connecting)
          hold.until = clock.now() + Math.min(LAST_HOLD_MS, FIRST_HOLD_MS * HOLD_GROWTH ** ++hold.failures);
        connecting = false;
        events.closed(status, detail);
      },
    });
    return {
      ...socket,
      close() {
        // Firefox counts no failure for this. But it may have been holding it for those of another tab or page.
        hold.stuck ||= connecting;
        connecting = false;
        socket.close();
      },
    };
  };
}
