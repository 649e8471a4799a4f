import { runningRegions } from '../support/regions.ts';
import { storedWorld } from '../support/stored-world.ts';
import { Planned } from './generated/game.ts';

/** What must hold at every moment, whatever is failing. */
export class Invariants {
  /** By player: the ledger as it was last stored, and the commands whose commit Redis has lost. */
  ledgers = new Map();
  lost = new Map();
  doubted = new WeakSet();

  constructor(cluster, scenario, customers) {
    Object.assign(this, { cluster, scenario, customers });
  }

  noteLoss(kept) {
    // Those that wrote or read what is lost can commit no more, though their epochs stand.
    for (const region of runningRegions(this.cluster)) this.doubted.add(region);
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
      ...cluster.failures.map((error) => `a zone stopped: ${error.stack}`),
      ...cluster.ruleErrors
        .splice(0)
        .filter(({ error }) => !(error instanceof Planned))
        .map(({ rule, error }) => `${rule} threw: ${error.stack}`),
    ];
  }

  answers({ name, outcomes }) {
    const stored = new Set(this.ledgers.get(name));
    const faults = [];
    for (const [n, outcome] of outcomes) {
      if (outcome === 'pending' || outcome === 'unknown' || stored.has(n) === (outcome === 'done')) continue;
      if (outcome !== 'done') faults.push(`${name}'s command ${n} was ${outcome}, but took effect`);
      else if (!this.lost.get(name)?.includes(n)) faults.push(`${name}'s command ${n} was done, but is not stored`);
    }
    return faults;
  }

  /** A zone may run a region that it has lost, but among those that can still commit, nothing is there twice. */
  owners() {
    const { data } = this;
    const current = runningRegions(this.cluster).filter(
      (region) => data.regions.get(region.index)?.epoch === region.epoch && !this.doubted.has(region),
    );
    const names = current.flatMap(({ index, entities }) => [`region ${index}`, ...idsIn(entities)]);
    return names.filter((name, i) => names.indexOf(name) !== i).map((name) => `${name} has two owners`);
  }
}

export const idsIn = (entities) => Array.from(entities.indices(), (index) => entities.idOf(index));
