import { expect, test } from 'vitest';
import { Congestion } from '../../services/gateway/snapshots/congestion.ts';
import { PACKET_BYTES } from '../../services/gateway/snapshots/thin-link.ts';

const TICK_MS = 50;
const BURST_BYTES = 1600;

// The SDK's simulated link has no bursts, so this one is a token bucket, as in `tc tbf`.
test.each([
  [1500, 40, 90_000],
  [1500, 200, 90_000],
  [3000, 600, 90_000],
  [3000, 100, 4000],
  [5000, 400, 4000],
  [8000, 100, 4000],
])(
  'a shaper of %i bytes a second at %i ms, which lets bursts through, does not fool the gateway from %i ms on',
  (rate, routeMs, fromMs) => {
    const congestion = new Congestion(TICK_MS, 1000);
    const flying = [];
    let [emptyAt, longestWaitMs, passedBytes] = [-Infinity, 0, 0];
    for (let now = 0; now < fromMs + 60_000; now += TICK_MS) {
      while (flying[0]?.ackAt <= now) {
        const { departure, ackAt } = flying.shift();
        congestion.noteAck(departure, ackAt - departure.sentAt, now);
      }
      if (!congestion.permits(now) || now - flying[0]?.departure.sentAt > congestion.overdueMs) continue;
      const bytes = congestion.budgetAt(now);
      if (now > 2000)
        emptyAt = Math.max(emptyAt, now - (1000 * BURST_BYTES) / rate) + (1000 * (bytes + PACKET_BYTES)) / rate;
      const waitMs = Math.max(0, emptyAt - now);
      flying.push({ departure: congestion.noteSent(bytes, now), ackAt: now + waitMs + routeMs });
      if (now < fromMs) continue;
      longestWaitMs = Math.max(longestWaitMs, waitMs);
      passedBytes += bytes + PACKET_BYTES;
    }
    expect(longestWaitMs).toBeLessThan(1000);
    expect(passedBytes / 60).toBeGreaterThan(rate / 2);
  },
);

// Recorded behind `tc tbf` at 8 kB a second, as when each snapshot left and its round trip. TCP delivers them in pairs.
test.each([
  '0:72 100:286 150:294 201:440 250:449 302:622',
  '0:73 100:285 150:292 200:441 250:449 301:624',
  '0:145 50:284 101:291 151:439 203:445 250:587',
  '0:146 51:219 100:293 151:432 250:507',
])('a queue whose delay climbs in stairs is not taken for a longer route: %s', (recording) => {
  const congestion = new Congestion(TICK_MS, 1000);
  const calm = Array.from({ length: 20 }, (_, i) => [(i - 20) * TICK_MS, 1]);
  const climb = recording.split(' ').map((pair) => pair.split(':').map(Number));
  const sent = [...calm, ...climb].map(([at, lagMs]) => [congestion.noteSent(919, at), lagMs]);
  for (const [departure, lagMs] of sent) congestion.noteAck(departure, lagMs, departure.sentAt + lagMs);
  expect([congestion.throttled, congestion.routeMs]).toEqual([true, 1]);
});
