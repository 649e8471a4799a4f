import type { Results } from '../scenarios.ts';
import { fixed, multiple, type Verdict } from '../verdicts.ts';

export const STAFF_ROWS: ((results: Results) => Verdict)[] = [
  ({ staff: { micros } }) =>
    multiple('An audited change against an ordinary one: CPU µs', micros.audited, micros.plain, 2),
  ({ staff }) => ({ what: 'The same: bytes that it keeps in Redis', measured: fixed(staff.storedBytes) }),
  ({ staff }) => ({ what: 'A query of a full history, ms', measured: fixed(staff.historyMs) }),
  ({
    staff: {
      outputsPerSecond: { one, sixteen },
    },
  }) => ({
    what: 'Outputs a second, with a handler of 50 ms and a concurrency of 16 (of 1)',
    measured: `${fixed(sixteen)} (${fixed(one)})`,
    target: 'at least 250',
    met: sixteen >= 250,
  }),
];
