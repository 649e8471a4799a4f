import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Redis } from 'ioredis';
import { expect, type TestContext } from 'vitest';
import { type Audit, auditBank } from '../../support/bank-audit.ts';
import { playerName, REGIONS } from '../../support/bank-game.ts';
import { Cluster, type GatewayProcess, metric, type ZoneProcess } from '../../support/cluster.ts';
import { readKeys } from '../../support/read-keys.ts';
import type { RedisCluster } from '../../support/redis-cluster.ts';
import { storedRows, storedWorld } from '../../support/stored-world.ts';
import { waitFor } from '../../support/wait.ts';
import { Customer, CUSTOMERS, TOKEN_SECRET } from './customer.ts';
import { viewFaults } from './views.ts';

const GAME = fileURLToPath(new URL('../fixtures/closing-bank.ts', import.meta.url));
/** Outlasts the 30 s for which a Sentinel that was starved of processor time refuses to act. */
export const PATIENCE_MS = 60_000;
const AUDIT_MS = 50;

/** A connection of the test's own, which outlives the server's restarts. */
export function adminOf(context: TestContext, url: string): Redis {
  const admin = new Redis(url, { retryStrategy: () => 50, maxRetriesPerRequest: null }).on('error', () => {});
  context.onTestFinished(() => admin.disconnect());
  return admin;
}

/** The bank game on real processes, with customers who play through whatever a test does to them. */
export class Bank {
  zones: ZoneProcess[] = [];
  gateways: GatewayProcess[] = [];
  customers: Customer[] = [];
  /** Commands that Redis may have lost, as `player n`. */
  private readonly doubtful = new Set<string>();

  private constructor(
    readonly cluster: Cluster,
    /** Leads to the present master. */
    public admin: Redis | RedisCluster,
    public zoneFlags: string[],
  ) {}

  static async open(context: TestContext, { url, admin, zones = 2, gateways = 1, zoneFlags = [] }): Promise<Bank> {
    const bank = new Bank(await Cluster.create(context, { url }), admin, zoneFlags);
    await bank.start(zones, gateways);
    const urls = () => bank.gateways.map((gateway) => gateway.url);
    bank.customers = Array.from({ length: CUSTOMERS }, (_, i) => new Customer(playerName(i), urls, i < 2));
    context.onTestFinished(() => Promise.all(bank.customers.map((customer) => customer.leave())));
    await bank.play();
    return bank;
  }

  /** Starts a new set of processes, and waits until each zone has a region. */
  async start(zones: number, gateways: number): Promise<void> {
    const times = (length, start) => Promise.all(Array.from({ length }, start));
    [this.zones, this.gateways] = await Promise.all([
      times(zones, () => this.cluster.startZone(GAME, { args: ['--grace-seconds', '1', ...this.zoneFlags] })),
      times(gateways, () => this.cluster.startGateway({ env: { SHARDLESS_TOKEN_SECRET: TOKEN_SECRET } })),
    ]);
    await this.untilSharedBy(this.zones);
  }

  /** Until these zones all have regions, and between them have each region once. */
  async untilSharedBy(zones: ZoneProcess[]): Promise<void> {
    const shared = async () => {
      const counts = await Promise.all(zones.map((zone) => metric(zone, 'shardless_regions')));
      return !counts.includes(0) && counts.reduce((a, b) => a + b) === REGIONS;
    };
    await waitFor(shared, 'the zones to share the regions', PATIENCE_MS);
  }

  /** Audits Redis over and over, until every customer has had several new commands resolved. */
  async play(): Promise<void> {
    const marks = this.customers.map(({ sent }) => sent);
    const served = () => this.customers.every(({ resolved }, i) => resolved.filter((n) => n > marks[i]).length >= 5);
    await this.auditUntil(() => (served() ? [] : ['some customer is not served']));
  }

  /** Resolves to a function to call once Redis is dead. Only commands between `keep` and that call may be lost. */
  async riskWrites(keep: () => Promise<unknown>): Promise<() => void> {
    const safe = this.customers.map(({ resolved }) => new Set(resolved));
    await keep();
    return () =>
      this.customers.forEach(({ name, sent }, i) => {
        for (let n = 1; n <= sent; n++) if (!safe[i].has(n)) this.doubtful.add(`${name} ${n}`);
      });
  }

  /** Lets the world come to rest, and checks every view against it. Returns how many resolved commands were lost. */
  async close(): Promise<number> {
    await this.play();
    await this.cluster.write('closing-time', '');
    for (const customer of this.customers) customer.rest();
    const { ledgers } = await this.auditUntil((audit, stored) => {
      if (!this.customers.every(({ idle }) => idle)) return ['some customer is still waiting'];
      const waiting = [
        ...[...stored.inboxes.values(), ...stored.mailboxes.values()].flat(),
        ...stored.avatars.values(),
        ...storedRows(stored).filter(({ mail }) => mail),
      ];
      if (waiting.length > 0) return waiting.map((each) => `undelivered: ${JSON.stringify(each)}`);
      return this.customers.flatMap(({ client }) => viewFaults(client, audit));
    });
    await this.untilSharedBy(this.zones);
    expect(await metric(this.zones, 'shardless_rule_errors_total')).toBe(0);
    return this.customers.flatMap(({ name, resolved }) => resolved.filter((n) => !ledgers.get(name).includes(n)))
      .length;
  }

  /** A broken invariant fails at once. What `unmet` lists only fails if it lasts. */
  private async auditUntil(unmet): Promise<Audit> {
    const deadline = performance.now() + PATIENCE_MS;
    for (;;) {
      // Copied first: what was resolved before the read must be in it.
      const resolved = this.customers.map((customer) => [...customer.resolved]);
      const stored = storedWorld(await readKeys(this.admin, this.cluster.world));
      const audit = auditBank(stored);
      const commandFaults = this.customers.flatMap(({ name, refused, faults }, i) => {
        const ledger = new Set(audit.ledgers.get(name));
        const lost = resolved[i].filter((n) => !ledger.has(n) && !this.doubtful.has(`${name} ${n}`));
        return [
          ...faults,
          ...lost.map((n) => `${name}'s command ${n} was resolved, and is lost`),
          ...refused.filter((n) => ledger.has(n)).map((n) => `${name}'s command ${n} failed, but took effect`),
        ];
      });
      expect([...audit.faults, ...commandFaults]).toEqual([]);
      const remaining = unmet(audit, stored);
      if (remaining.length === 0) return audit;
      if (performance.now() > deadline) throw new Error(`After ${PATIENCE_MS} ms: ${remaining.join('; ')}`);
      await sleep(AUDIT_MS);
    }
  }
}
