import { NO_INDEX } from '../../lib/runtime/id-index.ts';

/** The regions that a simulated cluster's live zones run, each with its courier and its publisher. */
export function hostedRegions(cluster) {
  return cluster.zones.flatMap(({ process, service }) =>
    process.alive ? [...service.parts.hosting.running.values()] : [],
  );
}

export function runningRegions(cluster) {
  return hostedRegions(cluster).map(({ region }) => region);
}

/** The regions that hold an entity. */
export function ownersOf(cluster, id) {
  return runningRegions(cluster).flatMap(({ index, entities }) => (entities.find(id) === NO_INDEX ? [] : [index]));
}
