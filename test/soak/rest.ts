import { instanceName, isInstance } from '../../lib/schema/spaces.ts';
import { Atlas } from '../../lib/topology/atlas.ts';
import { runningRegions } from '../support/regions.ts';
import { storedRows } from '../support/stored-world.ts';
import { judgeSocial } from './generated/social.ts';

/** Lists what keeps a world from being at rest: all mail delivered, and zones, store and clients agreeing. */
export function unrest({ cluster, customers, data, scenario }, schema) {
  const faults = [];
  const regions = runningRegions(cluster);
  const atlas = new Atlas(schema.spec);
  const open = [...data.regions].filter(([index, { zoneId }]) => !isInstance(index) || zoneId !== null);
  const expected = atlas.count + open.filter(([index]) => isInstance(index)).length;
  if (regions.length !== expected) faults.push(`${regions.length} regions are running, not ${expected}`);
  for (const [index, { name, rows, closed }] of data.regions) {
    const isDeserted = name && !rows.some(({ avatar }) => avatar);
    if (closed || (isDeserted && name.includes('crypt'))) faults.push(`${name} has yet to close`);
    const space = name ?? JSON.stringify([atlas.gridOf(index).name, null]);
    for (const row of rows) row.space = space;
  }
  for (const index of data.inboxes.keys()) faults.push(`inbox ${index} is not empty`);

  const live = new Map(
    regions
      .flatMap(({ entities }) => Array.from(entities.indices(), (i) => [entities.idOf(i), entities.selfOf(i)]))
      .filter(([id]) => id > 0),
  );
  const stored = open.flatMap(([, { rows }]) => rows);
  for (const { id, mail } of storedRows(data)) if (mail) faults.push(`the entity ${id} is waiting for mail`);
  for (const { name, mail } of data.unseen) if (mail) faults.push(`${name} is waiting for mail`);
  if (live.size !== stored.length) faults.push(`${live.size} entities run, but ${stored.length} are stored`);
  for (const { id, kind, x, y, fields } of stored) {
    const self = live.get(id);
    if (kind === 'escrow') faults.push(`the ${kind} ${id} is waiting for mail`);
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

function judgeView(client, all, { interest: { radius: ordinary, kinds, hysteresis, detail }, world: { precision } }) {
  const rows = all.filter(({ space }) => space === instanceName(client.space));
  const self = rows.find(({ id }) => id === client.self.id);
  if (!self) return [`is of an avatar that is not in ${instanceName(client.space)}`];
  const band = 3 * precision;
  const faults = [];
  for (const id of client.entities.keys()) if (!rows.some((row) => row.id === id)) faults.push(`has the phantom ${id}`);
  for (const { id, kind, x, y, fields } of rows) {
    const distance = Math.hypot(x - self.x, y - self.y);
    const radius = kinds?.[kind] ?? ordinary;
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
