import { setMaxListeners } from 'node:events';
import { type Letter, postOf } from '../../../lib/cluster/entries.ts';
import { acceptOffline, acceptTarget, isNobody, isPlayerId } from '../../../lib/cluster/targets.ts';
import type { Target } from '../../../lib/model/identity.ts';
import { Model } from '../../../lib/model/model.ts';
import type { Clock } from '../../../lib/runtime/clock.ts';
import type { Logger } from '../../../lib/runtime/logger.ts';
import type { Offline } from '../../../lib/schema/rules.ts';
import type { Schema } from '../../../lib/schema/schema.ts';
import { isRecord } from '../../../lib/schema/spec.ts';
import type * as T from '../../../lib/schema/types.ts';
import { describe, isId, refuse, refuseUnknown } from '../../../lib/schema/values.ts';
import { ticketFor } from '../../../lib/store/partitions.ts';
import type { Store } from '../../../lib/store/store.ts';
import { AskError, awaitReply } from './asks.ts';
import { Consumer, type OutputHandler } from './consumer.ts';
import { type DeadLetter, readDeadLetters, retryOf, takeDeadLetter } from './dead-letters.ts';
import { type Change, type HistoryOptions, readHistory } from './history.ts';
import { removePlayer } from './removal.ts';
import { entityOf, keysOf, playersOf, readRow } from './stored-rows.ts';

const MAX_NAME_LENGTH = 512;
const MAX_CONCURRENCY = 1000;

/** Where an output has come from. */
export interface OutputSource<S extends Schema = Schema> {
  readonly from: T.Sender<S>;
  /** Null unless it is an avatar's, and that player has not been removed. */
  readonly player: string | null;
  /** In milliseconds of Unix time. Null if it was stored by a release that kept no time. */
  readonly time: number | null;
}

type Stored<S extends Schema, To> = Readonly<
  T.Whole<S, To extends { kind: infer K } ? K : To extends { player: string } ? T.AvatarKind<S> : T.Kind<S>>
>;

/** A studio's own services' way into a world. */
export class BackEnd<S extends Schema> {
  private model: Model;
  private readonly consumers = new Set<Consumer>();
  private readonly closing = new AbortController();

  /** @internal */
  constructor(
    schema: S,
    private readonly parts: { store: Store; clock: Clock; logger: Logger; newId(): string },
  ) {
    this.model = new Model(schema.spec);
    setMaxListeners(0, this.closing.signal);
  }

  /** @internal For a test world that has been patched. */
  adopt(schema: Schema): void {
    this.model = new Model(schema.spec);
  }

  /**
   * Resolves once the message is stored, to false if its `key` was used in the last seven days. If it rejects, the
   * message may have been stored: send it again with the same key. A full mailbox rejects one that has a key.
   */
  async send<Name extends T.NameIn<S, 'messages'>>(
    to: NonNullable<T.Target<S>>,
    name: Name,
    payload: T.Sent<S, 'messages', Name>,
    options: { key?: string; offline?: Offline } = {},
  ): Promise<boolean> {
    // A key that went unnoticed would let a repeat through.
    checkOptions("send's fourth argument", options, ['key', 'offline']);
    const { key } = options;
    const { model } = this;
    const letter = this.letterOf(to, name, payload, options.offline);
    const target = letter.to;
    const { store } = this.parts;
    const accepted = key === undefined ? key : acceptName('key', key);
    const post = postOf(letter, model, 0);
    let outcome = isNobody(target) ? 'missing' : await store.post(post, accepted);
    // It has no sender to go back to, which makes it a dead letter.
    if (outcome === 'missing' || outcome === 'offline' || (outcome === 'full' && key === undefined)) {
      outcome = await store.post({ ...postOf({ ...letter, returned: outcome }, model, 0), to: post.to }, key);
    }
    if (outcome !== 'full') return outcome === 'posted';
    throw new Error(
      `${name} was not stored, because the mailbox or inbox of ${JSON.stringify(target)} is full. ` +
        'Its key is unused: send it again later.',
    );
  }

  /**
   * As `send`, but it resolves to the handler's reply once that is committed, and a repeated `key` gives the same one.
   * If the message comes back, it rejects with an `AskError`, and the key is free again. `signal` ends only the wait.
   */
  async ask<Name extends T.NameIn<S, 'messages'>>(
    to: NonNullable<T.Target<S>>,
    name: Name,
    payload: T.Sent<S, 'messages', Name>,
    options: { key?: string; offline?: Offline; signal?: AbortSignal } = {},
  ): Promise<Name extends T.NameIn<S, 'replies'> ? T.Reply<S, Name> : undefined> {
    checkOptions("ask's fourth argument", options, ['key', 'offline', 'signal']);
    const { key, offline = 'return', signal } = options;
    const { model, parts } = this;
    if (signal !== undefined && !(signal instanceof AbortSignal))
      throw new TypeError("ask's signal must be an AbortSignal");
    const signals = [this.closing.signal, ...(signal ? [signal] : [])];
    const message = this.letterOf(to, name, payload, offline);
    const ticket = ticketFor(postOf(message, model, 0).to, parts.newId());
    const letter = { ...message, ask: { hops: 1, ticket, path: [] } };
    for (const each of signals) each.throwIfAborted();
    const accepted = key === undefined ? key : acceptName('key', key);
    const outcome = isNobody(letter.to) ? 'missing' : await parts.store.ask(postOf(letter, model, 0), ticket, accepted);
    if (typeof outcome === 'string') throw new AskError('returned', outcome);
    if (outcome.ticket === '')
      throw new Error(`the key ${describe(key)} has been used by a send, so there is no reply`);
    const reply = await awaitReply(parts, outcome.ticket, signals);
    const fields = model.replies.find(name)?.fields;
    return (fields && { ...fields.named(fields.initial), ...reply }) as never;
  }

  /** Every field at the last commit, online or not. Null for anything that is not stored. */
  async read<const To extends NonNullable<T.Target<S>>>(target: To): Promise<Stored<S, To> | null> {
    const { model } = this;
    const accepted = this.targetOf(target, "read's");
    const row = await readRow(this.parts.store, model, accepted);
    return row && (entityOf(row, accepted, model) as never);
  }

  /** The keys of a keyed kind that are stored, in no order. */
  keys(kind: T.KeyedKind<S>): AsyncIterable<string> {
    this.targetOf({ kind, key: '' }, "keys'");
    return keysOf(this.parts.store, this.model, kind);
  }

  /** Every player who has an avatar, in no order. */
  players(): AsyncIterable<string> {
    return playersOf(this.parts.store);
  }

  /** The changes of a target's audited fields that are kept, oldest first. */
  async history(target: NonNullable<T.Target<S>>, options: HistoryOptions = {}): Promise<Change<S>[]> {
    checkOptions("history's second argument", options, ['field', 'since']);
    const { field } = options;
    const changes = await readHistory(this.parts.store, this.model, this.targetOf(target, "history's"), options);
    const audited = new Set(
      this.model.kinds.list.flatMap(({ all }) => all.names.filter((_, i) => all.specs[i].audited)),
    );
    // One that was audited under an earlier schema may still have a history.
    if (field !== undefined && changes.length === 0 && !audited.has(field))
      refuse('field', `an audited field (${[...audited].join(', ') || 'there are none'})`, field);
    return changes;
  }

  /** Ends a player's session, returns their waiting mail, and deletes all that is stored of them. False if nothing was. */
  async remove(target: { readonly player: string }): Promise<boolean> {
    if (!isRecord(target) || !isPlayerId(target.player)) refuse("remove's argument", '{ player }', target);
    return removePlayer(this.parts, this.model, target.player);
  }

  /**
   * Passes each output of a name to `handler`, at least once for the `group`. `id` is the same each time. They come in
   * order, or with a `concurrency` above 1 in order for each sender. Returns the function that stops it.
   */
  consume<Name extends T.NameIn<S, 'outputs'>>(
    group: string,
    name: Name,
    handler: (payload: T.Received<S, 'outputs', Name>, id: string, source: OutputSource<S>) => unknown,
    options: { concurrency?: number } = {},
  ): () => Promise<void> {
    if (this.closing.signal.aborted) throw new Error('consume was called on a world that is closed');
    checkOptions("consume's fourth argument", options, ['concurrency']);
    const { concurrency = 1 } = options;
    if (!isId(concurrency) || concurrency > MAX_CONCURRENCY)
      refuse('concurrency', `a whole number from 1 to ${MAX_CONCURRENCY}`, concurrency);
    if (typeof handler !== 'function') refuse("consume's handler", 'a function', handler);
    const { fields } = this.model.outputs.get(name);
    const log = `output:${name}` as const;
    // An output from before a change of schema gains the defaults of new fields, and keeps all that it had.
    const defaults = fields.named(fields.initial);
    const identity = { log, group: acceptName('group', group), consumer: this.parts.newId() };
    const pass: OutputHandler = ({ payload, id, from, player = null, time = null }) =>
      handler({ ...defaults, ...payload } as never, id, { from: from as T.Sender<S>, player, time });
    const consumer = new Consumer(this.parts, identity, pass, concurrency);
    this.consumers.add(consumer);
    return async () => {
      // It stays listed until its progress is stored, so that `close` waits for that.
      await consumer.stop();
      this.consumers.delete(consumer);
    };
  }

  /** The dead letters that are kept, oldest first. */
  deadLetters(): Promise<DeadLetter<S>[]> {
    return readDeadLetters(this.parts.store);
  }

  /** Takes a dead letter up where it failed, or sends it anew `to` another target. False if none has that number. */
  async retryDeadLetter(number: number, to?: NonNullable<T.Target<S>>): Promise<boolean> {
    const target = to === undefined ? undefined : this.targetOf(to, "a message's");
    if (target && isNobody(target)) refuse("a message's key", 'not empty', '');
    return takeDeadLetter(this.parts.store, number, (filed) => [retryOf(filed, this.model, target)]);
  }

  /** False if none has that number. */
  dropDeadLetter(number: number): Promise<boolean> {
    return takeDeadLetter(this.parts.store, number);
  }

  /** Stops every consumer, and ends every wait for a reply. */
  async close(): Promise<void> {
    this.closing.abort(new AskError('unknown', 'the world was closed'));
    await Promise.all([...this.consumers].map((consumer) => consumer.stop()));
    this.consumers.clear();
    await this.parts.store.close();
  }

  private targetOf(given: unknown, of: string): Target {
    return acceptTarget(this.model, given, of) ?? refuse(`${of} target`, "an entity's id or { player }", given);
  }

  private letterOf(to: unknown, name: string, payload: unknown, offline: unknown): Letter {
    const { spec, messages } = this.model;
    const { fields } = messages.get(name);
    const target = this.targetOf(to, "a message's");
    return {
      v: spec.version,
      name,
      payload: fields.named(fields.accept(payload)),
      from: null,
      to: target,
      due: 0,
      offline: acceptOffline(offline ?? 'wait'),
    };
  }
}

function checkOptions(what: string, options: unknown, known: readonly string[]): void {
  if (!isRecord(options)) refuse(what, `an object such as { ${known[0]} }`, options);
  refuseUnknown(options, known, what);
}

function acceptName(what: string, name: unknown): string {
  if (typeof name === 'string' && name !== '' && name.length <= MAX_NAME_LENGTH) return name;
  return refuse(`a ${what}`, `a string of 1 to ${MAX_NAME_LENGTH} characters`, name);
}
