import { goAheadNow, patchIn } from '../../lib/cluster/patch.ts';
import { hashOf } from '../../lib/cluster/schema-record.ts';
import { schemaOf } from '../../lib/schema/schema.ts';
import { mapValues } from '../../lib/schema/spec.ts';

/** A build after `game`, in which every kind has another public field and another that is the server's. */
export function nextBuild({ schema: { spec }, rules }) {
  const version = spec.version + 1;
  const field = { type: 'int', min: 0, max: 999 };
  const grown = (section, more) =>
    section &&
    mapValues(section, (fields) => ({ [`hidden${version}`]: { ...field, audience: 'server' }, ...more, ...fields }));
  const entities = grown(spec.entities, { [`shown${version}`]: field });
  const next = {
    ...spec,
    version,
    entities,
    ...(spec.keyed && { keyed: grown(spec.keyed) }),
    commands: { [`unused${version}`]: {}, ...spec.commands },
  };
  const migrate = (row) => void (row.fields && (row.fields[`hidden${version}`] = version));
  return { schema: schemaOf(next), rules: { ...rules, migrate } };
}

/** Patches the world or takes it back, as an operator would who is in a hurry, and then stops the old zones. */
export async function patch(trouble) {
  const { cluster, builds } = trouble;
  const { store, zones } = cluster;
  if (builds.length > 1 && trouble.random() < 0.5) builds.pop();
  else builds.push(nextBuild(builds.at(-1)));
  const hash = hashOf(builds.at(-1).schema.spec);
  const others = () => zones.filter(({ process, service }) => process.alive && service.standing.hash !== hash);
  const count = others().length;
  for (let i = 0; i < Math.min(3, Math.max(1, count)); i++) void trouble.addZone();
  for (let isDone = false; !isDone;) {
    await trouble.wait(100, 600);
    const state = await store.look();
    if (patchIn(state)?.hash === hash) await goAheadNow(store);
    if (state.schemaHash !== hash) continue;
    for (const zone of others()) if (!trouble.busy.has(zone)) zone.process.kill();
    // A Redis that restarts may yet lose the cutover.
    isDone = others().length === 0 && !trouble.busy.has(store.shards?.[0] ?? cluster.redis);
  }
}
