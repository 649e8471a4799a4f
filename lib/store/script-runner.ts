import type { Cancel } from '../runtime/clock.ts';
import { messageOf, SetupError } from '../runtime/errors.ts';
import type { Argument } from './codec.ts';
import { type Move, Partitions, type PartitionSpec } from './partitions.ts';
import { Relay } from './relay.ts';
import { type Script, type ScriptName, scriptNamed } from './script.ts';
import type { Bell } from './store.ts';

/** ElastiCache Serverless takes 3,999 arguments in a request. A longer list is packed in one. */
const MAX_ARGUMENTS = 3900;
const SEPARATOR = '\x1e';

/** Where the scripts run. A partition goes by its tag, and the world's root has the empty one. */
export interface ScriptHost {
  /** A `durable` call resolves only once no failover can undo it, or anything that came before it. */
  run(tag: string, script: Script, list: Argument[], durable: boolean): Promise<unknown>;
  listen(tag: string, bell: Bell, listener: () => void): Cancel;
  /** Tags that spread evenly over the shards. */
  makeTags(count: number, generation: number): string[];
  close(): Promise<void>;
}

/** Nothing has run, and the runner now knows the new ones. */
export class PartitionsChanged extends Error {}

interface Listening {
  partition(partitions: Partitions): number;
  bell: Bell;
  listener(): void;
  cancel: Cancel;
}

/** Runs scripts in a world's partitions, and relays what they have queued for one another. */
export class ScriptRunner {
  partitions = Partitions.SINGLE;
  readonly relay = new Relay((...parameters) => this.run(...parameters));
  private readonly listening = new Set<Listening>();

  /** Only the one who `moves` a world can use the partitions that it is leaving. */
  constructor(
    readonly host: ScriptHost,
    private readonly moves = false,
  ) {}

  /** With one partition the whole world goes back together, so nothing need be `durable`. */
  run<Reply>(partition: number, name: ScriptName, list: Argument[] = [], durable?: 'durable'): Promise<Reply> {
    const { count, spec } = this.partitions;
    const waits = durable !== undefined && count > 1;
    const packs = list.length > MAX_ARGUMENTS;
    const flags = `${waits ? 'w' : ''}${packs ? 'p' : ''}${this.moves ? 'r' : ''}${spec.tags[partition] ? 't' : ''}`;
    const head = `${partition} ${count} ${spec.regions} ${flags}`;
    const running = this.host.run(
      spec.tags[partition],
      scriptNamed(name),
      packs ? [head, packed(list)] : [head, ...list],
      waits,
    );
    return running.then(
      (reply) => {
        if (count === 1) return reply as Reply;
        const [hasQueued, own] = reply as [number, Reply];
        if (hasQueued) this.relay.start(partition);
        return own;
      },
      async (error: unknown) => {
        if (!messageOf(error).includes('the world has moved')) throw error;
        await this.readPartitions();
        if (this.partitions.spec === spec)
          throw new SetupError(
            `Partition ${partition} of the world is missing from its shard. Restore every shard from a backup, or run "shardless repartition --force" to go on without it.`,
          );
        throw new PartitionsChanged('the world has been given other partitions');
      },
    );
  }

  listen(partition: Listening['partition'], bell: Bell, listener: () => void): Cancel {
    const { partitions, host, listening } = this;
    const each = {
      partition,
      bell,
      listener,
      cancel: host.listen(partitions.spec.tags[partition(partitions)], bell, listener),
    };
    listening.add(each);
    return () => void (listening.delete(each) && each.cancel());
  }

  async readPartitions(): Promise<void> {
    const [text, moving] = await this.atTag<(string | null)[]>('', 'read-partitions');
    if (moving !== null)
      throw new SetupError(
        (JSON.parse(moving) as Move).stage === 'gone'
          ? `The world has moved to ${(JSON.parse(moving) as Move).to}. Use that for --redis.`
          : 'The world is being repartitioned. If that has broken off, run "shardless repartition" again.',
      );
    const partitions = text === null ? Partitions.SINGLE : new Partitions(JSON.parse(text) as PartitionSpec);
    if (JSON.stringify(partitions.spec) === JSON.stringify(this.partitions.spec)) return;
    this.partitions = partitions;
    for (const each of this.listening) {
      each.cancel();
      each.cancel = this.host.listen(partitions.spec.tags[each.partition(partitions)], each.bell, each.listener);
    }
  }

  /** Sets fields of the hash under a tag, or with an empty text deletes them. False if some others are not as `expected`. */
  async steer(tag: string, changes: object, expected: object = {}): Promise<boolean> {
    const list = [expected, changes].flatMap((fields) => [
      Object.keys(fields).length,
      ...(Object.entries(fields).flat() as string[]),
    ]);
    return (await this.atTag(tag, 'steer', list, true)) === 1;
  }

  /** For a script that is not of any partition. */
  async atTag<Reply>(tag: string, name: ScriptName, list: Argument[] = [], durable = false): Promise<Reply> {
    return (await this.host.run(tag, scriptNamed(name), [`0 1 1 r${durable ? 'w' : ''}`, ...list], durable)) as Reply;
  }
}

/** Arguments are JSON, names and numbers, none of which holds a control character. */
function packed(list: readonly Argument[]): string {
  if (list.some((each) => typeof each === 'string' && each.includes(SEPARATOR)))
    throw new Error('an argument holds a control character');
  return list.join(SEPARATOR) + SEPARATOR;
}
