import { table } from '../tools/cli/table.ts';
import { runShardless } from './shardless.ts';

const rows = [['Workload, 2,000 players', 'Bytes a client a tick', 'Replication µs a client a tick']];
for (const name of ['roam', 'steer'] as const) {
  const { bytes, micros } = await runShardless({ name, size: 2000 }, { ticks: 300 });
  rows.push([name, bytes.toFixed(1), micros.toFixed(1)]);
}
console.log(table(rows));
