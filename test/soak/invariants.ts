import { runningRegions } from '../support/regions.ts';
import { storedWorld } from '../support/stored-world.ts';
import { Planned } from './generated/game.ts';
import { isSpatialRefusal } from './generated/spatial.ts';

/** What must hold at every moment, whatever is failing. */
export class Invariants {
  /** By player: the ledger as it was last stored, and the commands whose commit Redis has lost. */
  ledgers = new Map();
  lost = new Map();
  doubted = new WeakSet();
  /** By log: every output so far. The store drops old ones that have been consumed. */
  outputs = new Map();

  constructor(cluster, scenario, customers) {
    Object.assign(this, { cluster, scenario, customers });
  }

  noteLoss(kept) {
    this.scenario.hasLostWrites = true;
    // Those that wrote or read what is lost can commit no more, though their epochs stand.
    for (const region of runningRegions(this.cluster)) this.doubted.add(region);
    // A shard goes back only over what no player has been told is done.
    if (!kept) return void (this.ledgers = this.scenario.audit(storedWorld(this.cluster.store.keys)).ledgers);
    const before = this.scenario.audit(storedWorld(this.cluster.store.keys)).ledgers;
    this.ledgers = this.scenario.audit(storedWorld(kept)).ledgers;
    for (const [player, ledger] of before) {
      const gone = ledger.slice(this.ledgers.get(player)?.length ?? 0);
      this.lost.set(player, [...(this.lost.get(player) ?? []), ...gone]);
    }
  }

  check() {
    const { cluster, customers } = this;
    this.data = storedWorld(cluster.store.keys);
    this.recallOutputs();
    this.audit = this.scenario.audit(this.data);
    const { faults, ledgers } = this.audit;
    for (const [player, old] of this.ledgers) {
      if (old.some((n, i) => ledgers.get(player)?.[i] !== n)) faults.push(`${player}'s stored ledger went back`);
    }
    this.ledgers = ledgers;
    return [
      ...faults,
      ...customers.flatMap((customer) => [...customer.faults, ...this.answers(customer)]),
      ...this.owners(),
      ...this.partitions(),
      ...cluster.failures.map((error) => `a zone stopped: ${error.stack}`),
      ...cluster.ruleErrors
        .splice(0)
        .filter(({ error }) => !(error instanceof Planned || isSpatialRefusal(error)))
        .map(({ rule, error }) => `${rule} threw: ${error.stack}`),
    ];
  }

  /** Puts the dropped outputs back in front of their logs, where the audit counts them and a consumer must have had them. */
  recallOutputs() {
    for (const [log, kept] of this.data.logs) {
      if (!log.startsWith('output:')) continue;
      const dropped = Number(this.cluster.store.keys.hashes.get('starts')?.get(`log:${log}`) ?? 0);
      this.outputs.set(log, [...(this.outputs.get(log) ?? []).slice(0, dropped), ...kept]);
      this.data.logs.set(log, this.outputs.get(log));
    }
  }

  answers({ name, outcomes }) {
    const stored = new Set(this.ledgers.get(name));
    const faults = [];
    for (const [n, outcome] of outcomes) {
      const hasRun = outcome === 'done' || outcome === 'returned';
      if (outcome === 'pending' || outcome === 'unknown' || stored.has(n) === hasRun) continue;
      if (!hasRun) faults.push(`${name}'s command ${n} was ${outcome}, but took effect`);
      else if (!this.lost.get(name)?.includes(n)) faults.push(`${name}'s command ${n} was done, but is not stored`);
    }
    return faults;
  }

  /** No queue has stopped, and the pointers from each id's home lead to the one place that it has, or there are none. */
  partitions() {
    const { settled = [], partitions } = this.cluster.store;
    const placeOf = (partition, id) => settled[partition].hashes.get('directory')?.get(id);
    return settled.flatMap(({ hashes }, partition) => {
      const faults = [...(hashes.get('outgoing')?.values() ?? [])].includes('broken')
        ? [`a queue of ${partition} has stopped`]
        : [];
      for (const id of hashes.get('directory')?.keys() ?? []) {
        let at = partitions.ofId(Number(id));
        for (let hops = 0; placeOf(at, id)?.[0] === '>' && hops < settled.length; hops++)
          at = Number(placeOf(at, id).slice(1));
        const isFound = placeOf(at, id)?.[0] !== '>' && placeOf(at, id) !== undefined;
        if (!isFound || (placeOf(partition, id)[0] !== '>' && at !== partition))
          faults.push(`${id} is astray in partition ${partition}`);
      }
      return faults;
    });
  }

  /** A zone may run a region that it has lost, but among those that can still commit, nothing is there twice. */
  owners() {
    const { data } = this;
    const current = runningRegions(this.cluster).filter(
      (region) => data.regions.get(region.index)?.epoch === region.epoch && !this.doubted.has(region),
    );
    const names = current.flatMap(({ index, entities }) => [
      `region ${index}`,
      ...idsIn(entities).filter((id) => id > 0),
    ]);
    return names.filter((name, i) => names.indexOf(name) !== i).map((name) => `${name} has two owners`);
  }
}

export const idsIn = (entities) => Array.from(entities.indices(), (index) => entities.idOf(index));
