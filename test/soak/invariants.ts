import { auditBank, storedBankOf } from '../support/bank-audit.ts';

/** What must hold at every moment, whatever is failing. */
export class Invariants {
  /** By player: the ledger as it was last stored, and the commands whose commit Redis has lost. */
  ledgers = new Map();
  lost = new Map();

  constructor(cluster, customers) {
    Object.assign(this, { cluster, customers });
  }

  /** The store's own data: a dump for every check would take most of a seed's time. */
  get data() {
    return this.cluster.store.data;
  }

  noteLoss(kept) {
    const before = auditBank(storedBankOf(this.data)).ledgers;
    this.ledgers = auditBank(storedBankOf(kept)).ledgers;
    for (const [player, ledger] of before) {
      const gone = ledger.slice(this.ledgers.get(player)?.length ?? 0);
      this.lost.set(player, [...(this.lost.get(player) ?? []), ...gone]);
    }
  }

  check() {
    const { cluster, customers } = this;
    this.audit = auditBank(storedBankOf(this.data));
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
      ...cluster.ruleErrors.map(({ rule, error }) => `${rule} threw: ${error.stack}`),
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
    if (data.run !== this.cluster.store.run) return [];
    const current = runningRegions(this.cluster).filter(({ index, epoch }) => data.regions.get(index)?.epoch === epoch);
    const names = current.flatMap(({ index, entities }) => [`region ${index}`, ...entities.keys()]);
    return names.filter((name, i) => names.indexOf(name) !== i).map((name) => `${name} has two owners`);
  }
}

export function runningRegions(cluster) {
  return cluster.zones.flatMap(({ process, service }) =>
    process.alive ? [...service.ownership.running.values()] : [],
  );
}
