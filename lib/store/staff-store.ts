import type { LogName, Post } from './posts.ts';

/** What a back end looks after players with. A target goes by what `nameOf` gives. */
export interface StaffStore {
  /** As `post`, for a message whose answer will be kept under `ticket`. A repeat has the first one's, or '' if that was no ask. */
  ask(post: Post, ticket: string, key?: string): Promise<{ ticket: string } | 'missing' | 'full' | 'offline'>;
  /** Null if the ask is forgotten, or was lost. */
  readAnswer(ticket: string): Promise<{ text: string } | 'pending' | null>;
  /** `home` is a keyed entity's region. */
  readEntity(name: string, home?: number): Promise<FoundEntity | null>;
  /** Some of the names that begin with `start`. A scan begins and ends at the cursor '0', and may repeat a name. */
  listNames(of: 'keyed' | 'players', start: string, cursor: string): Promise<NamePage>;
  /** The same for a hash, with its fields and their texts by turns. It disturbs no reader of a region. */
  scan(
    hash: 'regions' | 'instances' | 'avatars' | 'keyed' | `rows:${string}`,
    cursor: string,
  ): Promise<[cursor: string, pairs: string[]]>;
  readLists(lists: readonly `${'inbox' | 'mailbox'}:${string}`[]): Promise<string[][]>;
  /** Oldest first, with the store's Unix time. */
  readHistory(name: string, home?: number): Promise<{ nowMs: number; entries: string[] }>;
  /** What is stored of a player who is logged out. Otherwise its region is told to put the avatar away. */
  evict(player: string): Promise<EvictedPlayer | 'awake' | 'shelved'>;
  /** Deletes a player and sends their mail back, unless what is stored has changed since `evict`. */
  remove(player: string, found: EvictedPlayer, posts: Post[], answers: StoredAnswer[]): Promise<boolean>;
  /** Replaces an entry if it is still `old`, and then routes the posts. Readers pass over an empty one. */
  editLog(log: LogName, position: number, old: string, entry: string, posts?: Post[]): Promise<boolean>;
}

export interface FoundEntity {
  /** Its row, and the records of its maps in order. There are none while it is between regions. */
  records: string[];
  /** The inbox entries that may hold a later row. */
  arriving: string[];
  /** Its id in its region. */
  id?: number;
}

export interface NamePage {
  cursor: string;
  /** One that is awake may never have been written. */
  names: { name: string; isAwake: boolean }[];
}

export interface EvictedPlayer {
  id: number | null;
  partition: number;
  /** Its region, a space, and its row. */
  avatar: string | null;
  mailbox: string[];
}

/** The end of a back end's ask. One that `cameBack` frees its key. */
export interface StoredAnswer {
  ticket: string;
  text: string;
  cameBack: boolean;
}
