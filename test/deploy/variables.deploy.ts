import { expect, test, vi } from 'vitest';
import { createProgram } from '../../tools/cli/program.ts';
import { unknownVariables } from '../../tools/cli/settings.ts';
import { UDP, composeServices } from './rig/compose.ts';
import { render } from './rig/helm.ts';
import { VALUE_SETS, WITH_UDP } from './rig/value-sets.ts';

test('some command reads each variable that a deployment sets', async ({ onTestFinished }) => {
  const charts = await Promise.all([...Object.values(VALUE_SETS), WITH_UDP].map((values) => render(values)));
  const services = await composeServices({ PUBLIC_ADDRESS: '203.0.113.7' }, UDP);
  onTestFinished(() => void vi.unstubAllEnvs());
  const names = JSON.stringify([charts, services]).match(/SHARDLESS_\w+/g);
  for (const name of [...names, 'SHARDLESS_MISSPELT']) vi.stubEnv(name, 'set');
  expect(unknownVariables(createProgram())).toEqual(['SHARDLESS_MISSPELT']);
});
