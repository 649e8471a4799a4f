/** What a Redis command answers. */
export type RedisReply = string | number | null | RedisReply[];

/** All that the store holds, as plain data that a simulation can copy and put back. */
export interface Keys {
  hashes: Map<string, Map<string, string>>;
  lists: Map<string, string[]>;
  sets: Map<string, Set<string>>;
  sortedSets: Map<string, Map<string, number>>;
  strings: Map<string, string>;
  /** When each key expires, in the order in which that was set. */
  expiring: Map<string, number>;
}

export function noKeys(): Keys {
  return {
    hashes: new Map(),
    lists: new Map(),
    sets: new Map(),
    sortedSets: new Map(),
    strings: new Map(),
    expiring: new Map(),
  };
}

/** The Redis commands that the scripts call, in the forms in which they call them. It decides nothing about a world. */
export class Keyspace {
  keys = noKeys();

  constructor(
    private readonly wallClockMs: () => number,
    private readonly publish: (channel: string) => void,
  ) {}

  /** As `look` has it, for a simulation that asks in every tick. */
  get worldMs(): number {
    const world = this.keys.hashes.get('world');
    const sinceBirthMs = Math.floor(this.wallClockMs()) - Number(world?.get('birthMs'));
    return Math.max(Number(world?.get('worldMs')), sinceBirthMs) || 0;
  }

  call([command, key, ...rest]: string[]): RedisReply {
    const { strings, sets, expiring } = this.keys;
    const now = Math.floor(this.wallClockMs());
    if ((expiring.get(key) ?? Infinity) <= now) this.delete(key);
    if (command[0] === 'H') return this.onHash(command, key, rest);
    if (command[0] === 'L' || command === 'RPUSH') return this.onList(command, key, rest);
    if (command[0] === 'Z') return this.onSortedSet(command, key, rest);

    switch (command) {
      case 'TIME':
        return [`${Math.floor(now / 1000)}`, `${(now - Math.floor(now / 1000) * 1000) * 1000}`];
      case 'PUBLISH':
        this.publish(key);
        return 0;
      case 'DEL':
        return [key, ...rest].filter((each) => this.delete(each)).length;
      case 'SADD':
        sets.set(key, (sets.get(key) ?? new Set<string>()).add(rest[0]));
        return 1;
      case 'SMEMBERS':
        return [...(sets.get(key) ?? [])];
      case 'GET':
        return strings.get(key) ?? null;
      case 'SET':
        strings.set(key, rest[0]);
        return this.expire(key, now, Number(rest[2]));
      case 'PEXPIRE':
        return this.expire(key, now, Number(rest[0]));
      default:
        throw unknown(command);
    }
  }

  private delete(key: string): boolean {
    const { hashes, lists, sortedSets, strings, expiring } = this.keys;
    expiring.delete(key);
    return [hashes, lists, sortedSets, strings].some((all) => all.delete(key));
  }

  private expire(key: string, now: number, afterMs: number): RedisReply {
    const { expiring } = this.keys;
    expiring.delete(key);
    for (const [old, expiresMs] of expiring)
      if (expiresMs <= now) this.delete(old);
      else break;
    expiring.set(key, now + afterMs);
    return 'OK';
  }

  private onHash(command: string, key: string, rest: string[]): RedisReply {
    const { hashes } = this.keys;
    const hash = hashes.get(key) ?? new Map<string, string>();
    switch (command) {
      case 'HGET':
        return hash.get(rest[0]) ?? null;
      case 'HMGET':
        return rest.map((field) => hash.get(field) ?? null);
      case 'HSET':
        for (let i = 0; i < rest.length; i += 2) hash.set(rest[i], rest[i + 1]);
        hashes.set(key, hash);
        return 1;
      case 'HINCRBY':
        hashes.set(key, hash.set(rest[0], `${Number(hash.get(rest[0]) ?? 0) + Number(rest[1])}`));
        return Number(hash.get(rest[0]));
      case 'HDEL':
        return rest.filter((field) => hash.delete(field)).length;
      case 'HEXISTS':
        return hash.has(rest[0]) ? 1 : 0;
      case 'HLEN':
        return hash.size;
      case 'HKEYS':
        return [...hash.keys()];
      case 'HVALS':
        return [...hash.values()];
      case 'HGETALL':
        return [...hash].flat();
      case 'HSCAN': {
        // From the end, so that a deletion meanwhile repeats a field and never skips one.
        const end = rest[0] === '0' ? hash.size : Number(rest[0]);
        const start = Math.max(0, end - Number(rest[2]));
        return [`${start}`, [...hash.keys()].slice(start, end).flatMap((field) => [field, hash.get(field)!])];
      }
      default:
        throw unknown(command);
    }
  }

  private onList(command: string, key: string, rest: string[]): RedisReply {
    const { lists } = this.keys;
    const list = lists.get(key) ?? [];
    switch (command) {
      case 'RPUSH':
        lists.set(key, list);
        return list.push(...rest);
      case 'LLEN':
        return list.length;
      case 'LINDEX':
        return list[Number(rest[0])] ?? null;
      case 'LSET':
        list[Number(rest[0])] = rest[1];
        return 'OK';
      case 'LRANGE':
        return list.slice(Number(rest[0]), rest[1] === '-1' ? undefined : Number(rest[1]) + 1);
      case 'LTRIM':
        list.splice(0, Number(rest[0]));
        if (list.length === 0) lists.delete(key);
        return 'OK';
      default:
        throw unknown(command);
    }
  }

  private onSortedSet(command: string, key: string, rest: string[]): RedisReply {
    const { sortedSets } = this.keys;
    const scores = sortedSets.get(key) ?? new Map<string, number>();
    switch (command) {
      case 'ZADD':
        for (let i = 0; i < rest.length; i += 2) scores.set(rest[i + 1], Number(rest[i]));
        sortedSets.set(key, scores);
        return 1;
      case 'ZINCRBY':
        sortedSets.set(key, scores.set(rest[1], (scores.get(rest[1]) ?? 0) + Number(rest[0])));
        return `${scores.get(rest[1])}`;
      case 'ZCARD':
        return scores.size;
      case 'ZREMRANGEBYSCORE':
        return [...scores].filter(([member, score]) => score <= Number(rest[1]) && scores.delete(member)).length;
      case 'ZRANGEBYSCORE': {
        const [least, most] = rest.map((bound) => Number(bound.replace('inf', 'Infinity')));
        return byScore([...scores].filter(([, score]) => score >= least && score <= most))
          .slice(0, rest[2] === 'LIMIT' ? Number(rest[4]) : undefined)
          .flatMap(([member, score]) => (rest[2] === 'WITHSCORES' ? [member, `${score}`] : member));
      }
      case 'ZREM': {
        const had = scores.delete(rest[0]);
        if (scores.size === 0) sortedSets.delete(key);
        return had ? 1 : 0;
      }
      case 'ZSCORE':
        return scores.get(rest[0])?.toString() ?? null;
      case 'ZRANGE':
        return byScore([...scores])
          .slice(Number(rest[0]), rest[1] === '-1' ? undefined : Number(rest[1]) + 1)
          .flatMap(([member, score]) => (rest[2] === 'WITHSCORES' ? [member, `${score}`] : member));
      default:
        throw unknown(command);
    }
  }
}

function byScore(members: [string, number][]): [string, number][] {
  return members.sort(([a, first], [b, second]) => first - second || (a < b ? -1 : 1));
}

function unknown(command: string): Error {
  return new Error(`the memory store has no command ${command}`);
}
