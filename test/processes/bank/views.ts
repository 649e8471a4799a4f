import type { Client } from 'shardless/client';
import type { Audit } from '../../support/bank-audit.ts';

const RADIUS = 25;
const HYSTERESIS = 3;
/** A few times the world's precision. */
const TOLERANCE = 0.05;

/** How a client's view differs from the stored world. Where none does, the clients' gold is the audited gold. */
export function viewFaults(client: Client, { entities }: Audit): string[] {
  const self = entities.get(client.self.id);
  if (!self) return [`${client.player}'s avatar is not stored`];
  const faults = [...client.entities.keys()].filter((id) => !entities.has(id)).map((id) => `sees ${id}, which is gone`);
  for (const { id, x, y, fields } of entities.values()) {
    const seen = client.entities.get(id);
    const distance = Math.hypot(x - self.x, y - self.y);
    if (!seen) {
      if (distance < RADIUS - TOLERANCE) faults.push(`does not see ${id}`);
      continue;
    }
    if (distance > RADIUS + HYSTERESIS + TOLERANCE) faults.push(`sees ${id} from too far`);
    if (Math.hypot(seen.x - x, seen.y - y) > TOLERANCE) faults.push(`sees ${id} in the wrong place`);
    if (seen.gold !== fields.gold) faults.push(`sees ${id} with ${seen.gold} gold, not ${fields.gold}`);
  }
  return faults.map((fault) => `${client.player} ${fault}`);
}
