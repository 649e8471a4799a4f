import { atMost } from '../model/bits.ts';
import { headOf, isKeyAddress, nameOf, type Target } from '../model/identity.ts';
import type { KindModel } from '../model/model.ts';
import type { AnyEntity } from '../model/state.ts';
import { decodeEvent, type GameEvent } from '../protocol/commands.ts';
import {
  MAX_WATCH_MESSAGE_BYTES,
  openWatchMessage,
  readWatchEnter,
  readWatchNames,
  readWatchWrapper,
  WATCH,
  WATCH_LEAVE_REASONS,
  type WatchEnter,
  type WatchLeaveReason,
} from '../protocol/watch.ts';
import type { Values } from '../schema/spec.ts';
import type { Binding, Seen } from './binding.ts';
import { Emitter } from './emitter.ts';
import { assignFields, dropFields, type FieldChanges } from './fields.ts';

export interface WatchedEvents {
  enter(entity: AnyEntity): void;
  change(entity: AnyEntity, ...changes: FieldChanges): void;
  leave(entity: AnyEntity, reason: WatchLeaveReason): void;
}

interface Entry extends WatchEnter {
  readonly entity: AnyEntity;
  /** What this connection calls it. 0 if it is known only from an earlier one. */
  handle: number;
  /** Its kind as the game has it, and its fields. */
  readonly own: KindModel;
  seen?: Seen;
}

/** What the avatar watches and is shown. It outlives connections. */
export class Watched {
  /** By the name of its identity. */
  readonly entries = new Map<string, Entry>();
  readonly events = new Emitter<WatchedEvents>();
  private readonly byHandle = new Map<number, Entry>();
  /** By handle: a large message that is arriving. */
  private readonly parts = new Map<number, Uint8Array>();

  constructor(
    private readonly binding: Binding,
    private readonly onEvent: (event: GameEvent) => void,
  ) {}

  get(target: Target | null): AnyEntity | undefined {
    if (typeof target === 'number' || isKeyAddress(target)) return this.entries.get(nameOf(target))?.entity;
    for (const { player, entity } of this.entries.values()) if (player && player === target?.player) return entity;
    return undefined;
  }

  reconnected(): void {
    for (const entry of this.entries.values()) entry.handle = 0;
    this.byHandle.clear();
    this.parts.clear();
  }

  /** The world has been started afresh. */
  forget(): void {
    for (const entry of this.entries.values()) this.leave(entry, 'unwatched');
  }

  receive(bytes: Uint8Array): void {
    const { source, handle, operation } = openWatchMessage(bytes);
    const entry = this.byHandle.get(handle);
    if (operation === WATCH.enter) this.enter(handle, readWatchEnter(source, this.binding.wire));
    else if (operation >= WATCH.rollCall) this.dropStale(readWatchNames(source), operation === WATCH.absent);
    else if (operation === WATCH.part) this.takePart(handle, ...readWatchWrapper(source, bytes));
    // It has left before all of its enter had come.
    else if (!entry) this.parts.delete(handle);
    else if (operation === WATCH.change) this.update(entry, entry.kind.watched.readChanges(source, entry.values));
    else if (operation === WATCH.leave) this.leave(entry, WATCH_LEAVE_REASONS[source.bits(2)]);
    else {
      const [stamp, event] = readWatchWrapper(source, bytes);
      if (stamp <= entry.stamp) return;
      entry.stamp = stamp;
      this.onEvent(decodeEvent(event, this.binding.wire));
    }
  }

  private enter(handle: number, told: WatchEnter): void {
    const name = nameOf(told.identity);
    const known = this.entries.get(name);
    const own = this.binding.model.kinds.find(told.kind.name);
    if (!own) return;
    const entry: Entry = {
      ...told,
      handle,
      own,
      entity: known?.entity ?? headOf(told.identity, told.kind.name),
      stamp: known?.stamp ?? told.stamp,
    };
    this.byHandle.delete(known?.handle ?? 0);
    this.byHandle.set(handle, entry);
    this.entries.set(name, entry);
    if (known) dropFields(entry.entity, known.own, own.watched);
    this.update(entry, told.values, !known);
    if (!known) this.events.emit('enter', entry.entity);
  }

  private update(entry: Entry, values: Values, isNew = false): void {
    const changed = new Map<AnyEntity, FieldChanges>();
    entry.seen = this.binding.see(entry.own.watched, entry.kind.watched.named((entry.values = values)), entry.seen);
    assignFields(entry.entity, entry.own.watched, entry.seen.values, isNew ? undefined : changed);
    for (const [entity, changes] of changed) this.events.emit('change', entity, ...changes);
  }

  private leave(entry: Entry, reason: WatchLeaveReason): void {
    this.entries.delete(nameOf(entry.identity));
    this.byHandle.delete(entry.handle);
    this.parts.delete(entry.handle);
    this.events.emit('leave', entry.entity, reason);
  }

  /** A refused watcher is not told whether the target is there, so the reason is the likelier one. */
  private dropStale(names: readonly string[], areAbsent: boolean): void {
    for (const [name, entry] of this.entries) {
      if (entry.handle > 0 || names.includes(entry.player ? nameOf({ player: entry.player }) : name) !== areAbsent)
        continue;
      this.leave(
        entry,
        !areAbsent ? 'unwatched' : entry.kind.name === this.binding.wire.avatar.name ? 'offline' : 'refused',
      );
    }
  }

  private takePart(handle: number, left: number, part: Uint8Array): void {
    const whole = this.parts.get(handle) ?? new Uint8Array(atMost(left + part.length, MAX_WATCH_MESSAGE_BYTES));
    whole.set(part, whole.length - atMost(left + part.length, whole.length));
    this.parts.set(handle, whole);
    if (left === 0 && this.parts.delete(handle)) this.receive(whole);
  }
}
