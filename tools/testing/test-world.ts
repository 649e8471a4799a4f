import { connect } from '../../lib/client/connect.ts';
import type { Client, ConnectOptions, NetworkConditions } from '../../lib/client/types.ts';
import { waitingIn } from '../../lib/cluster/members.ts';
import { goAheadNow, patchIn } from '../../lib/cluster/patch.ts';
import { hashOf } from '../../lib/cluster/schema-record.ts';
import { type Identity, isKeyAddress } from '../../lib/model/identity.ts';
import { messageOf, SetupError } from '../../lib/runtime/errors.ts';
import type { Logger } from '../../lib/runtime/logger.ts';
import type { Id } from '../../lib/schema/fields.ts';
import { checkGame, type Game } from '../../lib/schema/game.ts';
import type { Schema } from '../../lib/schema/schema.ts';
import type * as T from '../../lib/schema/types.ts';
import { loadLua } from '../../lib/store/memory/lua.ts';
import { checkPartitionCount } from '../../lib/store/partitions.ts';
import { Atlas } from '../../lib/topology/atlas.ts';
import { BackEnd } from '../../services/host/back-end/back-end.ts';
import { type DeadLetter, readDeadLetters } from '../../services/host/back-end/dead-letters.ts';
import type { HostedRegion } from '../../services/zone/placement/hosted-region.ts';
import { SimulatedCluster } from './cluster.ts';
import { EntityAccess } from './entities.ts';
import { TestMember, TestZone } from './members.ts';
import { ShardedStore } from './sharded-store.ts';

export interface TestWorldOptions {
  /** Default 1 of each. */
  zones?: number;
  gateways?: number;
  /** With more than one, each is on a shard of its own, with replicas. Default 1. */
  partitions?: number;
  /** The same seed gives the same history. Default 1. */
  seed?: number;
  /** Whether a rule that throws makes `step` reject. Default true. */
  failOnRuleError?: boolean;
  graceSeconds?: number;
  /** In real time. Default 1,500; 0 is no limit. */
  ruleTimeoutMs?: number;
  /** For each zone. Default 10,000. */
  maxInstances?: number;
  budgetBytes?: number;
  /** Gives the gateways public URLs, so that they redirect clients by area. */
  affinity?: boolean;
  /** Default: none. */
  logger?: Logger;
  /** @internal The world's age at the start. */
  startMs?: number;
}

export interface TestConnectOptions<S extends Schema> extends Partial<NetworkConditions> {
  /** That of the client's build. Default: none, so that it follows every patch. */
  schema?: Schema;
  /** Default: a new player. */
  player?: string;
  claims?: Record<string, unknown>;
  params?: ConnectOptions<S>['params'];
  /** The index of the gateway to use while it is alive. Default: each in turn. */
  gateway?: number;
}

/** A step ends here within its tick: after a late zone's frames, and before the next tick's inputs go up. */
const STEP_PHASE = 0.7;
const UNTIL_MS = 60_000;

/** A whole cluster of the production code, on a virtual clock. Nothing happens in it but during `step` and `until`. */
export class TestWorld<S extends Schema> {
  readonly zones: TestZone[] = [];
  readonly gateways: TestMember[] = [];
  /** The last tick that has run. */
  tick = 0;
  /** @internal */
  readonly cluster: SimulatedCluster;
  private readonly access: EntityAccess;
  private readonly backEnd: BackEnd<S>;
  private readonly clients: Client<S>[] = [];
  private readonly tickMs: number;
  private connections = 0;
  private stepping: Promise<unknown> = Promise.resolve();

  /** @internal */
  constructor(
    private game: Game,
    private readonly options: TestWorldOptions,
    cluster: SimulatedCluster,
  ) {
    this.cluster = cluster;
    this.access = new EntityAccess(this.cluster);
    this.tickMs = 1000 / game.schema.world.tickRate;
    let ids = 0;
    this.backEnd = new BackEnd(game.schema as S, {
      ...this.cluster.newProcess('back-end'),
      newId: () => `back-end-${++ids}`,
    });
  }

  /** Starts another zone, and steps until it runs its share. It may run a later version of the game. */
  async addZone(game: Game = this.game): Promise<TestZone> {
    const { zone, started } = this.startZone(game, false);
    await this.until(started);
    return zone;
  }

  /**
   * Patches the world with as many new zones as are alive, goes back too, and then stops the old ones. Pass the promise
   * to `until`. It resolves to this same world, with the new schema's types.
   */
  async upgrade<Next extends Schema>(game: Game<Next>): Promise<TestWorld<Next>> {
    checkGame(game, "upgrade's argument");
    const old = this.zones.filter(({ alive }) => alive);
    const added = Array.from({ length: Math.max(1, old.length) }, () => this.startZone(game, true));
    const { store, clock } = this.cluster;
    const hash = hashOf(game.schema.spec);
    let waits = true;
    const confirm = async (): Promise<void> => {
      const state = await store.look();
      const isThere = added.every(({ zone }) => !zone.alive || waitingIn(state).some(({ id }) => id === zone.id));
      const patch = patchIn(state);
      if (isThere && patch?.hash === hash && patch.goesBack) await goAheadNow(store);
      if (waits) clock.after(this.tickMs, () => void confirm());
    };
    void confirm();
    try {
      await Promise.all(added.map(({ started }) => started));
    } catch (error) {
      await Promise.all(added.map(({ zone }) => zone.alive && zone.stop()));
      throw error;
    } finally {
      waits = false;
    }
    this.game = game;
    this.backEnd.adopt(game.schema);
    await Promise.all(old.map((zone) => zone.alive && zone.stop()));
    return this as unknown as TestWorld<Next>;
  }

  async addGateway(): Promise<TestMember> {
    const member = this.cluster.addGateway();
    const gateway = new TestMember(member);
    this.gateways.push(gateway);
    await this.until(() => member.service.readiness() === true);
    return gateway;
  }

  /** Kills a partition's primary, whose replicas have had none of its writes for some ticks, and promotes one of them. */
  async failOver(partition: number, lagTicks = 5): Promise<void> {
    const { store } = this.cluster;
    const shard = store instanceof ShardedStore ? store.shards[partition] : undefined;
    if (!shard)
      throw new RangeError(
        `failOver needs a test world with several partitions, and one of their numbers, not ${partition}`,
      );
    checkTicks('failOver', lagTicks);
    shard.stall(true);
    await this.step(lagTicks);
    shard.failOver(0);
  }

  /** Connects a real client, and steps until it has its first snapshot. */
  async connect(options: TestConnectOptions<S> = {}): Promise<Client<S>> {
    const number = this.connections++;
    const {
      player = `player-${number + 1}`,
      claims,
      params,
      schema,
      gateway = number % this.gateways.length,
      ...network
    } = options;
    const token = JSON.stringify({ ...claims, sub: player });
    const client = await this.until(
      connect<S>('ws://test', {
        token,
        params,
        network,
        schema: schema as S,
        platform: this.cluster.platform(gateway),
      }),
    );
    this.clients.push(client);
    // Closing waits for the socket, which only a step can close.
    const close = client.close.bind(client);
    return Object.assign(client, { close: async () => void close() });
  }

  async step(ticks = 1): Promise<void> {
    checkTicks('step', ticks);
    for (let left = ticks; left > 0; left--) await this.stepUnless(() => false);
  }

  /** Steps until a promise settles or a condition holds. It gives up after `maxTicks`, by default a minute's. */
  until<Value>(promise: PromiseLike<Value>, maxTicks?: number): Promise<Value>;
  until(condition: () => unknown, maxTicks?: number): Promise<void>;
  async until(
    goal: PromiseLike<unknown> | (() => unknown),
    maxTicks = Math.ceil(UNTIL_MS / this.tickMs),
  ): Promise<unknown> {
    if (maxTicks !== Infinity) checkTicks('until', maxTicks);
    let settled = false;
    const settle = (): void => void (settled = true);
    if (typeof goal !== 'function') Promise.resolve(goal).then(settle, settle);
    const reached = typeof goal === 'function' ? goal : (): boolean => settled;
    for (let left = maxTicks; await this.stepUnless(() => reached() || left === 0);) left--;
    if (!reached()) throw new Error(`until: still waiting after ${maxTicks} ticks`);
    return typeof goal === 'function' ? undefined : goal;
  }

  /** Clients see it after the next step. */
  spawn<K extends T.SpawnKind<S>>(kind: K, fields: T.SpawnFields<S, K>, space?: T.Destination<S>): Id {
    return this.access.spawn(kind, fields, space) as Id;
  }

  /** The space that an entity is in, or is on its way to. */
  spaceOf(id: Id): T.Space<S> | undefined {
    return this.access.spaceOf(id) as T.Space<S> | undefined;
  }

  /** A copy of all of an entity's fields. Naming its kind narrows the type. Every key exists, so an address always has one. */
  get<K extends T.KeyedKind<S>>(address: { readonly kind: K; readonly key: string }): Readonly<T.Whole<S, K>>;
  get<K extends T.Kind<S> = T.Kind<S>>(id: Id, kind?: K): Readonly<T.Self<S, K>> | undefined;
  get(target: Identity, kind?: string): unknown {
    const entity = isKeyAddress(target) ? this.access.keys.get(target) : this.access.get(target);
    return kind === undefined || entity?.kind === kind ? entity : undefined;
  }

  /** Assigns fields as one of the entity's own rules would. */
  set<K extends T.KeyedKind<S>>(
    address: { readonly kind: K; readonly key: string },
    fields: T.SomeKeyedFields<S, K>,
  ): void;
  set(id: Id, fields: { [K in T.Kind<S>]: T.SomeFields<S, K> }[T.Kind<S>]): void;
  set(target: Identity, fields: object): void {
    if (isKeyAddress(target)) this.access.keys.set(target, fields);
    else this.access.set(target, fields);
  }

  /** As the back end's `send`. It steps until the message is stored. */
  readonly send: BackEnd<S>['send'] = (to, ...rest) => this.about(to, () => this.backEnd.send(to, ...rest));

  /** These too are the back end's, and step until they are done. */
  readonly ask: BackEnd<S>['ask'] = (to, ...rest) => this.about(to, () => this.backEnd.ask(to, ...rest));
  readonly read: BackEnd<S>['read'] = (target) => this.about(target, () => this.backEnd.read(target));
  readonly history: BackEnd<S>['history'] = (...parameters) => this.until(this.backEnd.history(...parameters));
  readonly remove: BackEnd<S>['remove'] = (target) => this.until(this.backEnd.remove(target));
  readonly retryDeadLetter: BackEnd<S>['retryDeadLetter'] = (...parameters) =>
    this.until(this.backEnd.retryDeadLetter(...parameters));
  readonly dropDeadLetter: BackEnd<S>['dropDeadLetter'] = (number) => this.until(this.backEnd.dropDeadLetter(number));
  readonly keys: BackEnd<S>['keys'] = (kind) => this.stepThrough(this.backEnd.keys(kind));
  readonly players: BackEnd<S>['players'] = () => this.stepThrough(this.backEnd.players());

  /** As the back end's `consume`. */
  readonly consume: BackEnd<S>['consume'] = (...parameters) => {
    const stop = this.backEnd.consume(...parameters);
    return () => this.until(stop());
  };

  deadLetters(): Promise<DeadLetter<S>[]> {
    return readDeadLetters(this.cluster.store);
  }

  async close(): Promise<void> {
    await Promise.all(this.clients.map((client) => client.close()));
    for (const member of [...this.zones, ...this.gateways]) member.kill();
  }

  private startZone(game: Game, upgrade: boolean): { zone: TestZone; started: Promise<void> } {
    const observer = this.access.observer(() => member.service);
    const member: ReturnType<SimulatedCluster['addZone']> = this.cluster.addZone(game, observer, upgrade);
    this.zones.push(new TestZone(member));
    return { zone: this.zones.at(-1)!, started: member.started };
  }

  /** A back end could not know of an entity before its spawn was committed. */
  private async about<Value>(target: unknown, call: () => Promise<Value>): Promise<Value> {
    const isEarly = (): boolean => typeof target === 'number' && this.access.isUncommitted(target);
    if (isEarly()) await this.until(() => !isEarly());
    return this.until(call());
  }

  private async *stepThrough(names: AsyncIterable<string>): AsyncGenerator<string> {
    const all: string[] = [];
    const collect = async (): Promise<void> => {
      for await (const name of names) all.push(name);
    };
    await this.until(collect());
    yield* all;
  }

  /** Steps are taken one at a time, however many callers wait. True if one was taken. */
  private stepUnless(done: () => unknown): Promise<boolean> {
    const step = this.stepping.then(async () => {
      const { clock, store, ruleErrors, failures } = this.cluster;
      await clock.advance(0);
      if (done()) return false;
      const { worldMs } = store.keyspace;
      this.tick = Math.floor(worldMs / this.tickMs - STEP_PHASE + 0.5) + 1;
      await clock.advance((this.tick + STEP_PHASE) * this.tickMs - worldMs);
      if (failures.length > 0) throw failures.shift();
      if (this.options.failOnRuleError === false || ruleErrors.length === 0) return true;
      const [{ error, rule }] = ruleErrors.splice(0);
      throw new Error(`${rule} threw in tick ${this.tick}: ${messageOf(error)}`, { cause: error });
    });
    this.stepping = step.catch(() => {});
    return step;
  }
}

function checkTicks(method: string, ticks: number): void {
  if (Number.isInteger(ticks) && ticks >= 0) return;
  throw new RangeError(`${method} takes a whole number of ticks, not ${ticks}`);
}

/** Starts a simulated cluster, and resolves when every region runs and every gateway is ready. */
export async function createTestWorld<S extends Schema>(
  game: Game<S>,
  options: TestWorldOptions = {},
): Promise<TestWorld<S>> {
  checkGame(game, "createTestWorld's first argument");
  const { zones = 1, gateways = 1, seed = 1, graceSeconds = 0, startMs = 0, partitions = 1 } = options;
  const [columns, rows] = game.schema.world.regions;
  checkPartitionCount(partitions, columns * rows, 'partitions');
  for (const [name, count] of Object.entries({ zones, gateways })) {
    if (!Number.isInteger(count) || count < 1)
      throw new SetupError(`A test world needs 1 or more ${name}, not ${count}.`);
  }
  if (!Number.isSafeInteger(seed)) throw new SetupError(`A test world's seed must be a whole number, not ${seed}.`);
  if (!(graceSeconds >= 0)) throw new SetupError(`A test world's graceSeconds must be 0 or more, not ${graceSeconds}.`);
  const world = new TestWorld<S>(game, options, new SimulatedCluster(await loadLua(), options));
  if (partitions > 1) await world.cluster.store.split(partitions, columns * rows);
  // The world's clock starts with the store's first write.
  await world.cluster.store.reserveIds(1);
  world.cluster.wallOffsetMs = startMs;
  await Promise.all(Array.from({ length: zones }, () => world.addZone()));
  await Promise.all(Array.from({ length: gateways }, () => world.addGateway()));
  const { count } = new Atlas(game.schema.spec);
  const regions = (): HostedRegion[] =>
    world.cluster.zones.flatMap(({ service }) => [...service.parts.hosting.running.values()]);
  await world.until(() => regions().filter((region) => !region.isCold && !region.handedOver).length === count);
  return world;
}
