import { writeFileSync } from 'node:fs';
import { buildDashboard } from '../deploy/monitoring/dashboard.ts';

const file = new URL('../deploy/monitoring/dashboard.json', import.meta.url);
writeFileSync(file, `${JSON.stringify(buildDashboard(), null, 2)}\n`);
