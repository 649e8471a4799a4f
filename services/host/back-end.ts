import { postOf } from '../../lib/cluster/entries.ts';
import { acceptOffline, acceptTarget, isNobody } from '../../lib/cluster/targets.ts';
import type { Clock } from '../../lib/runtime/clock.ts';
import type { Logger } from '../../lib/runtime/logger.ts';
import type { Offline } from '../../lib/schema/rules.ts';
import type { Schema } from '../../lib/schema/schema.ts';
import { isRecord } from '../../lib/schema/spec.ts';
import type * as T from '../../lib/schema/types.ts';
import { refuse, refuseUnknown } from '../../lib/schema/values.ts';
import type { Store } from '../../lib/store/store.ts';
import { Model } from '../../lib/model/model.ts';
import { Consumer } from './consumer.ts';
import { readDeadLetters, type DeadLetter } from './dead-letters.ts';

const MAX_NAME_LENGTH = 512;

/** A studio's own services' way into a world. */
export class BackEnd<S extends Schema> {
  private readonly model: Model;
  private readonly consumers = new Set<Consumer>();
  private closed = false;

  /** @internal */
  constructor(
    schema: S,
    private readonly parts: { store: Store; clock: Clock; logger: Logger; newId(): string },
  ) {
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
    if (!isRecord(options)) refuse("send's fourth argument", 'an object such as { key }', options);
    refuseUnknown(options, ['key', 'offline'], "send's fourth argument");
    const { key } = options;
    const { model } = this;
    const { fields } = model.messages.get(name);
    const target = acceptTarget(model, to) ?? refuse("a message's target", "an entity's id or { player }", to);
    const letter = {
      v: this.model.spec.version,
      name,
      payload: fields.named(fields.accept(payload)),
      from: null,
      to: target,
      due: 0,
      offline: acceptOffline(options.offline ?? 'wait'),
    };
    const { store } = this.parts;
    const accepted = key === undefined ? key : acceptName('key', key);
    let outcome = isNobody(target) ? 'missing' : await store.post(postOf(letter, model, 0), accepted);
    // It has no sender to go back to, which makes it a dead letter.
    if (outcome === 'missing' || outcome === 'offline' || (outcome === 'full' && key === undefined)) {
      outcome = await store.post(postOf({ ...letter, returned: outcome }, model, 0), key);
    }
    if (outcome !== 'full') return outcome === 'posted';
    throw new Error(
      `${name} was not stored, because the mailbox or inbox of ${JSON.stringify(target)} is full. ` +
        'Its key is unused: send it again later.',
    );
  }

  /**
   * Passes each output of a name to `handler`, in order, at least once for the `group`. `id` is the same each time.
   * Returns the function that stops it.
   */
  consume<Name extends T.NameIn<S, 'outputs'>>(
    group: string,
    name: Name,
    handler: (payload: T.Received<S, 'outputs', Name>, id: string) => unknown,
  ): () => Promise<void> {
    if (this.closed) throw new Error('consume was called on a world that is closed');
    if (typeof handler !== 'function') refuse("consume's handler", 'a function', handler);
    const { fields } = this.model.outputs.get(name);
    const log = `output:${name}` as const;
    // An output from before a change of schema gains the defaults of new fields, and keeps all that it had.
    const defaults = fields.named(fields.initial);
    const identity = { log, group: acceptName('group', group), consumer: this.parts.newId() };
    const consumer = new Consumer(this.parts, identity, ({ payload, id }) =>
      handler({ ...defaults, ...payload } as never, id),
    );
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

  /** Stops every consumer. */
  async close(): Promise<void> {
    this.closed = true;
    await Promise.all([...this.consumers].map((consumer) => consumer.stop()));
    this.consumers.clear();
    await this.parts.store.close();
  }
}

function acceptName(what: string, name: unknown): string {
  if (typeof name === 'string' && name !== '' && name.length <= MAX_NAME_LENGTH) return name;
  return refuse(`a ${what}`, `a string of 1 to ${MAX_NAME_LENGTH} characters`, name);
}
