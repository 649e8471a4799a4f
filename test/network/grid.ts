// npm run soak:network. Changes one client's network in the simulator, over a grid of networks and tick rates.
import { LEAST_SHARE, grid, measureChange } from '../gateway/changes.ts';
import { runScript } from '../measure/script.ts';

/** Under heavy loss a run of bad luck can outlast the time for recovery, so this share of a kind's changes may miss. */
const MOST_MISSED = 0.03;

await runScript(async () => {
  const kinds = new Map();
  const failures = [];
  for (const setting of grid()) {
    const { share, shown, allowed, status } = await measureChange(setting);
    const total = kinds.get(setting.kind) ?? { changes: 0, missed: 0, shown: 0, allowed: 0 };
    kinds.set(setting.kind, total);
    total.changes++;
    total.shown += shown;
    total.allowed += allowed;
    if (status !== 'connected') failures.push(`${JSON.stringify(setting)} left the client ${status}`);
    if (share >= LEAST_SHARE) continue;
    total.missed++;
    console.log(`Missed, with ${(100 * share).toFixed(0)}%: ${JSON.stringify(setting)}`);
  }
  const rows = [['Network', 'Changes', 'Missed', '% shown of what the link allows']];
  for (const [kind, { changes, missed, shown, allowed }] of kinds) {
    rows.push([kind, `${changes}`, `${missed}`, ((100 * shown) / allowed).toFixed(0)]);
    if (missed > MOST_MISSED * changes) failures.push(`${missed} of ${changes} changes to a ${kind} network missed`);
  }
  return { rows, failures };
});
