import { REGIONS } from '../support/bank-game.ts';
import { runningRegions } from '../support/regions.ts';
import { storedRows } from '../support/stored-world.ts';
import { judgeSocial } from './generated/social.ts';

/** Lists what keeps a world from being at rest: all mail delivered, and zones, store and clients agreeing. */
export function unrest({ cluster, customers, data, scenario }, schema) {
  const faults = [];
  const regions = runningRegions(cluster);
  if (regions.length !== REGIONS) faults.push(`${regions.length} regions are running`);
  for (const index of data.inboxes.keys()) faults.push(`inbox ${index} is not empty`);

  const live = new Map(
    regions
      .flatMap(({ entities }) => Array.from(entities.indices(), (i) => [entities.idOf(i), entities.selfOf(i)]))
      .filter(([id]) => id > 0),
  );
  const stored = storedRows(data);
  for (const { name, mail } of data.unseen) if (mail) faults.push(`${name} is waiting for mail`);
  if (live.size !== stored.length) faults.push(`${live.size} entities run, but ${stored.length} are stored`);
  for (const { id, kind, x, y, fields, mail } of stored) {
    const self = live.get(id);
    if (mail || kind === 'escrow') faults.push(`the ${kind} ${id} is waiting for mail`);
    if (self?.x !== x || self.y !== y || differs(self, fields)) faults.push(`the ${kind} ${id} is not as stored`);
  }

  for (const { name, clients, client, outcomes } of customers) {
    for (const [n, outcome] of outcomes) if (outcome === 'pending') faults.push(`${name}'s command ${n} is pending`);
    const open = clients.filter(({ status }) => status !== 'closed').length;
    if (open !== 1 || client?.status !== 'connected') faults.push(`${name} has ${open} clients, ${client?.status}`);
    else {
      const wrong = [...judgeView(client, stored, schema), ...(scenario.social ? judgeSocial(client, data) : [])];
      faults.push(...wrong.map((fault) => `${name}'s view ${fault}`));
    }
  }
  return faults;
}

/** In some field that the entity has. */
const differs = (entity, fields) =>
  Object.entries(fields).some(([name, value]) => name in entity && `${entity[name]}` !== `${value}`);

function judgeView(client, rows, { interest: { radius, hysteresis, detail }, world: { precision } }) {
  const self = rows.find(({ id }) => id === client.self.id);
  if (!self) return ['is of an avatar that is not in the world'];
  const band = 3 * precision;
  const faults = [];
  for (const id of client.entities.keys()) if (!rows.some((row) => row.id === id)) faults.push(`has the phantom ${id}`);
  for (const { id, kind, x, y, fields } of rows) {
    const distance = Math.hypot(x - self.x, y - self.y);
    const shown = client.entities.get(id);
    if (shown ? distance > radius + hysteresis + band : distance < radius - band)
      faults.push(`${shown ? 'has' : 'lacks'} the ${kind} ${id} at distance ${distance}`);
    if (!shown) continue;
    const off = Math.max(Math.abs(shown.x - x), Math.abs(shown.y - y));
    const allowed = detail?.findLast(({ beyond }) => distance > beyond)?.precision ?? precision;
    if (off > allowed + 1e-9 || differs(shown, fields))
      faults.push(`has ${JSON.stringify(shown)}, not ${JSON.stringify({ x, y, ...fields })}`);
  }
  return faults;
}
