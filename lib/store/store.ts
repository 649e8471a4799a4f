import type { Cancel } from '../runtime/clock.ts';
import type { Partitions } from './partitions.ts';
import type { LogName, Post } from './posts.ts';
import type { StaffStore, StoredAnswer } from './staff-store.ts';

export type { LogName, Post } from './posts.ts';

/**
 * The durable state of one world. Each method is atomic. One that rejects may or may not have taken effect.
 * Rows, entries and member details are opaque text here: the store only files and routes them.
 *
 * It may lose its latest writes, in a restart or a failover. So whoever acts on what it was told names the write that
 * came with it: an epoch, a commit's number, or a read's mark. If that is gone, the store refuses.
 */
export interface Store extends StaffStore {
  /** It is the same object until the world is split, or repartitioned. */
  readonly partitions: Partitions;
  /** Gives partitions to a world that has no schema yet, and learns those of any other. */
  split(count: number, regions: number): Promise<void>;
  /** Brings a partition to the schema and the era of partition 0. Until then it takes no zone of that schema. */
  fence(partition: number): Promise<void>;
  /** By partition, and null for one that does not answer. */
  readQueues(): Promise<(Queues | null)[]>;
  /** Whether a commit is stored so that no failover can undo it. It waits for the replicas. */
  confirm(region: number, epoch: number, sequence: number): Promise<boolean>;
  /** Asks a gateway to link to a zone. */
  summon(gatewayId: string, zoneId: string): Promise<void>;

  /** Brings a world of an earlier format to this one, unless a zone or gateway of that release is alive. */
  upgrade(): Promise<'current' | 'upgraded' | 'in-use'>;

  /** The world's schema record, or null before any zone has started. */
  readSchema(): Promise<SchemaRecord | null>;
  /**
   * Replaces the record whose hash is `replacing` (null: creates the world), unless a zone is alive.
   * Every region loses its owner.
   */
  writeSchema(record: SchemaRecord, replacing: string | null): Promise<'written' | 'conflict' | 'in-use'>;

  /**
   * Renews a member's lease, and reports on the cluster. Nobody joins a world of an earlier format, and no zone joins
   * one of another schema.
   */
  beat(beat: Beat): Promise<BeatReply>;

  /** Replaces what the waiting zones have agreed on, if it is still `replacing`. It goes when the last of them does. */
  writePatch(patch: string, replacing: string | null): Promise<boolean>;
  /** Changes the schema of a running world, and its zones with it. False if anything is not as the caller has seen it. */
  cutOver(cutover: Cutover): Promise<boolean>;
  /** A zone's instances, with what `instanceName` gives for each. */
  listInstances(zoneId: string): Promise<[id: number, name: string][]>;

  /** The same report, for an onlooker. It lists only members whose lease has not run out, and changes nothing. */
  look(): Promise<ClusterState>;
  /** Ends a member's lease now. */
  leave(memberId: string, partition?: number): Promise<void>;
  /** The first of `count` consecutive ids that nobody else is ever given. */
  reserveIds(count: number): Promise<number>;

  /**
   * A page of a region's records, for one reader at a time, who may start while the owner still runs. It is 'refused'
   * to a zone that is not alive, and to one that would claim what another live zone owns or disturb its loading. A
   * reader that has been replaced, was silent too long, or read what the store has lost, is 'lost' and starts again.
   */
  load(read: RegionRead): Promise<RegionPage | 'refused' | 'lost'>;
  /** Applies the next commit of the current epoch. A repeat of the last one succeeds and does nothing. */
  commit(commit: Commit): Promise<{ inboxEnd: number } | 'stale'>;
  /** Up to `LIMITS.readEntries` entries from position `cursor` on. Reading removes nothing: a commit does. */
  readInbox(read: InboxRead): Promise<string[] | 'stale'>;

  /** Whether the player has an avatar, so that a login would create none. */
  hasPlayer(player: string): Promise<boolean>;
  /** Opens or resumes a player's session, and sends its entry to the avatar, which is created or woken if need be. */
  login(login: Login): Promise<Admission | 'replaced' | 'shelved'>;
  /**
   * Delivers a message from outside the world, or files a `return` as a dead letter. A key that was used within
   * `LIMITS.keyMs` makes it a no-op. One that is not delivered changes nothing, and leaves its key unused.
   */
  post(post: Post, key?: string): Promise<'posted' | 'repeat' | 'missing' | 'full' | 'offline'>;
  /** By space: how many instances there are, open or stored. */
  countInstances(): Promise<Record<string, number>>;
  /** Where each entity, or each player's avatar, is. It wakes the stored instances that hold them. */
  locate(targets: readonly (number | { player: string })[]): Promise<Whereabouts[]>;

  /** The names of the dead letters that have a log of their own, because others have pushed them out of `dead`. */
  deadNames(): Promise<string[]>;

  /** Up to `LIMITS.readEntries` entries from position `cursor`, or from the oldest kept. Null reads none, at the end. */
  readLog(log: LogName, cursor: number | null): Promise<LogPage>;
  /**
   * Reads for a consumer group, which one consumer at a time holds by lease; the others get 'held'.
   * `done` first moves the group's cursor, if it follows from the group's last read.
   */
  consume(request: Consume): Promise<LogPage | 'held'>;

  /** A hint that there is something to read. Bells can be lost. `partition` is for those that each has. */
  listen(bell: Bell, listener: () => void, partition?: number): Cancel;
  close(): Promise<void>;
}

/** The layout of keys and entries. A release opens every format up to its own. */
export const STORE_FORMAT = 2;

export const LIMITS = {
  /** A zone or gateway that is silent this long is taken for dead. Failover waits for it. */
  leaseMs: 2000,
  /** One that has missed two beats may be dead. It is given no instances, and its regions' heirs start loading them. */
  suspectMs: 600,
  /**
   * A full inbox or mailbox returns messages. It always takes entities, sessions, returned messages, and those from
   * the back end that it has once accepted.
   */
  inboxEntries: 20_000,
  mailboxEntries: 1000,
  /** Logs drop their oldest entries. A dead letter then goes to the log of its name, which holds as many again. */
  deadLetters: 10_000,
  broadcasts: 10_000,
  outputs: 100_000,
  /** Outputs that every group has consumed go too, but for this many, which a new group still gets. */
  consumedOutputs: 1000,
  /** How long an idempotency key is remembered. */
  keyMs: 7 * 24 * 3600 * 1000,
  /** The same for the answer of an ask that has no key, or has come back. */
  answerMs: 600_000,
  /** An entity's history keeps this many calls, for this long. */
  historyCalls: 1000,
  historyMs: 90 * 24 * 3600 * 1000,
  readEntries: 2000,
  scanNames: 500,
  /** A relay takes this many entries of a queue at a time. Any zone relays one that has waited this long. */
  relayEntries: 500,
  relayMs: 100,
  /** A post that has passed through this many partitions is taken to have no target. */
  hops: 1000,
  /** Changes of the members and the owners are listed for this long, which is far beyond a lease. */
  changesMs: 60_000,
  /** A sleeper is woken this long before its timer is due, by some zone's beat. A beat wakes at most so many. */
  alarmLeadMs: 1500,
  alarmsPerBeat: 2000,
  /** A region's reader is dropped when it has been silent this long, or is this many changes behind. */
  readerMs: 5000,
  journalEntries: 1_000_000,
  /** Ids of entities and instances follow the world's clock at this rate, so none is issued twice when the store loses writes. */
  idsPerMs: 4096,

  /** A beat brings this many instances to load, and finds new zones for as many whose own has gone. */
  offersPerBeat: 400,
} as const;

/** `cluster` rings when the plan changes, a member joins or leaves, or a region is claimed or handed over. `login` is
 * followed by a player's name in JSON, and `offers` by a zone that has an instance to load. */
export type Bell =
  | 'cluster'
  | `offers:${string}`
  | `login:${string}`
  | `inbox:${number}`
  | `log:${LogName}`
  | `answer:${string}`
  | `summons:${string}`;

export interface SchemaRecord {
  hash: string;
  text: string;
  /** The spaces that only a later schema has: the name of one with instances, or the first region of a seamless one. */
  shelvedSpaces?: (string | number)[];
}

export interface Cutover {
  record: SchemaRecord;
  /** As it is stored, and until when the old zones stand still for it. */
  patch: string;
  untilMs: number;
  plan: string;
  /** Every old zone, and the new one that has loaded its instances. */
  heirs: [old: string, heir: string][];
  successors: string[];
}

export interface Member {
  id: string;
  /** A zone is 'waiting' while its schema is not the world's. */
  role: 'zone' | 'gateway' | 'waiting';
  details: string;
}

/** What waits in one partition for the others. A queue is `broken` if its stamps show that confirmed writes were lost. */
export interface Queues {
  depth: number;
  ageMs: number;
  broken: number;
}

export interface Beat {
  /** A zone also beats in each partition in which it has regions. Only partition 0 reports members and owners. */
  partition?: number;
  member: Member;
  schemaHash: string;
  /** The world's time is at least this. It mends the store's clock after a jump back. */
  worldMs: number;
  /** Replaces the stored plan, or from a gateway the areas. */
  plan?: string;
  /** Rings the others, who should see its details at once. */
  urgent?: boolean;
  /** The last beat's reply. The store sends only what has changed since, and the rest are these very objects. */
  known?: ClusterState;
  audit?: Audit;
  /** Set if the zone takes instances: how many it should count as having, beside those that it has. */
  burden?: number;
  /** With another schema than the world's, it joins as 'waiting'. */
  waits?: boolean;
}

/** How a zone finds out that writes were lost, or an epoch has ended, where it has nothing to commit. */
export interface Audit {
  /** Rises with each beat. */
  mark: number;
  /** That of the last beat that found all intact. At 0, `regions` must be all that the zone has. */
  lastMark: number;
  /** What the store has confirmed since that beat left. */
  regions: { region: number; epoch: number; sequence: number; lastMark: number }[];
  /** The instances that it has stopped running since. */
  dropped?: number[];
}

export interface BeatReply extends ClusterState {
  /** For a zone: the end of each inbox that is not empty, by region. */
  unread: Map<number, number>;
  /** The audited regions that the store no longer has as they were confirmed. */
  ended: number[];
  /** False if the audit's `lastMark` is gone. */
  intact: boolean;
  /** Instances that are the zone's, and that it has yet to load, with what `instanceName` gives for each. */
  offers: [id: number, name: string][];
  queues: Queues;
  /** For a gateway: the zones that have asked it to link. */
  summons: string[];
}

export interface Placement {
  revision: string;
  /** Regions that were ever read, in order. An owner that is not among the members is dead. */
  regions: RegionOwner[];
  plan: string | null;
  /** The gateways' plan. */
  areas: string | null;
}

export interface ClusterState extends Placement {
  /** Until it is `STORE_FORMAT`, a beat lists no members. */
  format: number;
  /** Whole milliseconds since the world's birth. It never decreases. */
  worldMs: number;

  /** Null when there is no world. */
  schemaHash: string | null;
  /** Rises when the schema changes, which ends every claim. */
  era: number;
  patch: string | null;
  /** The Unix time at which the world's time was 0. */
  birthMs: number;
  /** The number of the last change of a member, an owner or a plan. */
  change: number;
  /** Live members, by the time at which they joined, then by id. A beat may give 0 for a silence below `suspectMs`. */
  members: (Member & { silentMs: number })[];
  /** Since the world's birth: dead letters filed, and outputs dropped before every group had them. */
  deadLetters: number;
  droppedOutputs: number;
}

export interface RegionOwner {
  region: number;
  zoneId: string | null;
  epoch: number;
}

export interface RegionRead {
  region: number;
  zoneId: string;
  /** Names this reader. */
  token: string;
  /** Also takes the region, under a new epoch. */
  claims: boolean;
  /** Rises with each read. */
  mark: number;
  /** That of the last read that was answered. 0 starts a reader. */
  lastMark: number;
  /** About how many records to bring, up to `LIMITS.readEntries`. */
  count: number;
  /** The last page's, or `FIRST_PAGE`. */
  cursor: PageCursor;
  /** A waiting zone then takes the place of any other reader. */
  insists?: boolean;
}

export interface PageCursor {
  /** Null once every record has been scanned. */
  scan: string | null;
  journal: number;
}

export const FIRST_PAGE: PageCursor = { scan: '0', journal: 0 };

export interface RegionPage {
  /** Key and text by turns, as they are now. Null is a record that is gone. A key may come more than once. */
  records: (string | null)[];
  cursor: PageCursor;
  caughtUp: boolean;
  /**
   * How many records the region has. A scan that went on in another Redis may have missed some, so a reader that has
   * caught up with fewer starts again.
   */
  size: number;
  claim: Claimed | null;
  /** As in `Claimed`. */
  schemaVersion: number | null;
}

export interface Claimed {
  epoch: number;
  /** The highest `schemaVersion` of its commits, or null if the last had none. */
  schemaVersion: number | null;
  inboxCursor: number;
  /** An instance's, as last committed. */
  closed?: boolean;
  note?: string;
}

export interface InboxRead {
  region: number;
  epoch: number;
  cursor: number;
  /** Rises with each read in an epoch. One that finds entries leaves it in the store. */
  mark: number;
  /** The mark of the last read that brought entries, or 0. */
  lastMark: number;
}

export interface StoredRow {
  id: number;
  row: string;
}

export interface Commit {
  region: number;
  zoneId: string;
  epoch: number;
  /** From 1 in each epoch. */
  sequence: number;
  /** Null while the region's first entities are still being stored. */
  schemaVersion: number | null;
  /** Inbox entries before this position are dropped. */
  inboxCursor: number;
  /** As in `InboxRead`. */
  lastMark: number;
  /** The region's records: keys and texts by turns, and then the keys to delete. */
  saved: string[];
  deleted: string[];
  /** Entities that are new to the directory, and those that leave it. */
  spawned: number[];
  despawned: number[];
  departures: DepartingRow[];
  /** Avatars to put away until their player's next login, which wakes them into the inbox of `region`. */
  logouts: (StoredRow & { region: number; player: string })[];
  /** Players whose first login was refused. They are forgotten. */
  refused: { id: number; player: string }[];
  /**
   * What was woken, and goes back. A sleeper's name is what `nameOf` gives for its address or its player. An avatar's row
   * starts with its region and a space. A key's is empty if nothing is left of it.
   */
  sleeps: { name: string; row: string }[];
  /** When to tell the sleeper's region that it has mail due, in the world's time. */
  alarms: { name: string; region: number; atMs: number }[];
  /** Routed in order, after all of the above. */
  posts: Post[];
  /** Last of all: sleepers whose rows are to come to this region's inbox, for the entities that hold their places. */
  wakes: { name: string; id: number }[];
  appends: { log: LogName; entry: string }[];
  answers?: StoredAnswer[];
  /** By an entity's name: what to add to its history. */
  histories?: ReadonlyMap<string, readonly string[]>;
  /** Gives the region up, to this zone or (null) to nobody. */
  nextOwner?: string | null;
  /** No arrival opens an instance while this many for each zone are open. */
  maxInstances?: number;
  instance?: InstanceState;
}

export interface DepartingRow extends StoredRow {
  /** The inbox that it goes to, unless it has an instance to go to: by `name`, or by the id in its row. */
  region: number;
  /** What `instanceName` gives. If there is none, or too many are open, it is turned back to `region`. */
  name?: string;
  opens?: boolean;
}

export interface InstanceState {
  /** Its name is free for the next one, from this commit on. */
  closed: boolean;
  /** For its next owner. */
  note?: string;
  /** With `nextOwner`: no zone is to run it, unless its inbox has something new. */
  ending?: 'stored' | 'deleted';
}

/** Among the alarms, an instance's own has this name. */
export const INSTANCE_ALARM = '0';

/** Neither `region` nor `player` for what does not exist. */
export interface Whereabouts {
  id?: number;
  region?: number;
  /** That region's owner, if it is an instance. */
  zoneId?: string;
  /** It is between partitions, or in one that does not answer. */
  isMoving?: boolean;
  /** It is this player's avatar, and is put away. */
  player?: string;
}

export interface Login {
  player: string;
  /** The avatar's id and first region, should the player be new. */
  newId: number;
  newRegion: number;
  /** The session to go on with. A later session of this player makes the login 'replaced'. */
  session?: number;
  /** The connection to repeat, when a gateway has lost sight of its avatar. A later one makes it 'replaced'. */
  connection?: number;
  /** A JSON object, which the avatar gets with the admission. */
  details: string;
}

export interface Admission {
  id: number;
  session: number;
  connection: number;
}

export interface LogPage {
  /** The position of the first entry. */
  start: number;
  entries: string[];
}

export interface Consume {
  log: `output:${string}`;
  group: string;
  consumer: string;
  /** Zero gives the group up. */
  leaseMs: number;
  /** Differs with each of this consumer's reads. */
  mark: number;
  /** How far the consumer has got in the page of the read that had this mark. */
  done?: { mark: number; cursor: number };
}
