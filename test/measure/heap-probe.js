// Preloaded with --expose-gc. On SIGUSR2 it logs the bytes that survive a full collection.
import { getHeapSpaceStatistics } from 'node:v8';

process.on('SIGUSR2', () => {
  // Buffers are freed only after the collection that finds them dead.
  globalThis.gc();
  globalThis.gc();
  // Compiled code comes and goes as the optimiser pleases.
  const spaces = getHeapSpaceStatistics().filter((space) => !space.space_name.startsWith('code'));
  const bytes = spaces.reduce((sum, space) => sum + space.space_used_size, process.memoryUsage().arrayBuffers);
  console.log(JSON.stringify({ level: 'info', msg: 'live heap', bytes }));
});
