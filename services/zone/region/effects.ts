import { isComingBack, type Letter, type OutputEntry } from '../../../lib/cluster/entries.ts';
import { type Entities, isUnseen } from '../../../lib/model/entities.ts';
import { nameOf } from '../../../lib/model/identity.ts';
import type { Spaces } from '../../../lib/model/spaces.ts';
import type { EntityState } from '../../../lib/model/state.ts';
import type { Units } from '../../../lib/model/units.ts';
import type { GameEvent } from '../../../lib/protocol/commands.ts';
import { empty } from '../../../lib/runtime/arrays.ts';
import { MAIN_SITE, type Site } from '../../../lib/schema/spaces.ts';
import type { Values } from '../../../lib/schema/spec.ts';
import type { Actor, Cause, Scope, Teleport } from '../rules/scope.ts';
import type { ZoneMetrics } from '../telemetry/metrics.ts';
import type { Avatar } from './avatar.ts';
import type { Changes } from './changes.ts';
import type { Histories } from './histories.ts';
import type { Instance } from './instance.ts';
import type { Mail } from './mail.ts';
import type { Moments } from './moments.ts';
import { MAX_OUTBOX, type Outbox } from './outbox.ts';
import type { Residents } from './residents.ts';
import { homeAfter, type Routes } from './routes.ts';
import type { Destination } from './stored-shapes.ts';
import type { Surroundings } from './surroundings.ts';
import type { Woken } from './woken.ts';

/** A nearby event, until the region is published. */
export interface Emission {
  readonly index: number;
  readonly message: Uint8Array;
  /** Its emitter is joining, and its own player sees nothing until its first tick. */
  readonly waits: boolean;
  /** Its emitter has left for another space, and is heard there too. */
  readonly follows: boolean;
}

/** Where a region is. */
export interface Setting {
  readonly surroundings: Surroundings;
  readonly spaces: Spaces;
  readonly routes: Routes;
  readonly instance: Instance | null;
}

/** Does in a region what its rules have asked for. */
export class Effects implements Scope {
  readonly region: number;
  readonly entities: Entities;
  readonly emissions: Emission[] = [];
  private outputs = 0;
  /** Those of its space. */
  readonly units: Units;

  constructor(
    private readonly residents: Residents,
    private readonly changes: Changes,
    private readonly mail: Mail,
    private readonly outbox: Outbox,
    private readonly woken: Woken,
    private readonly moments: Moments,
    private readonly histories: Histories,
    private readonly setting: Setting,
    private readonly metrics: Pick<ZoneMetrics, 'overflows' | 'teleports'>,
    /** The region and its epoch: nothing else in the world's life has this name. */
    private readonly tenure: () => string,
  ) {
    this.entities = residents.entities;
    this.region = setting.surroundings.region;
    this.units = setting.spaces.get(setting.surroundings.site.name).units;
  }

  get room(): number {
    return MAX_OUTBOX - this.outbox.size;
  }

  actorOf(index: number): Actor | undefined {
    const avatar = this.residents.avatars.get(index);
    if (avatar) return avatar;
    const player = this.woken.records.get(index)?.kept?.avatar.player;
    if (!player) return undefined;
    const { input } = this.woken.model;
    return { player, input: input.named(input.initial), viewTick: Infinity, askCount: 0, watches: [] };
  }

  siteOf(index: number): Site {
    if (!isUnseen(this.entities.idOf(index))) return this.setting.surroundings.site;
    return this.woken.records.get(index)?.kept?.space ?? MAIN_SITE;
  }

  unitsOf(index: number): Units {
    return isUnseen(this.entities.idOf(index)) ? this.setting.spaces.get(this.siteOf(index).name).units : this.units;
  }

  isClosed(index: number): boolean {
    const { instance } = this.setting;
    return instance ? instance.state !== 'open' : this.woken.records.get(index)?.kept?.closed === true;
  }

  teleport(index: number, destination: Teleport | null, tick: number): void {
    const { residents, changes } = this;
    const kept = this.woken.records.get(index)?.kept;
    const avatar = residents.avatars.get(index);
    this.metrics.teleports.inc({ space: (destination ?? this.siteOf(index)).name });
    if (kept && destination) {
      Object.assign(kept, {
        space: destination,
        closed: undefined,
        avatar: { ...kept.avatar, home: homeAfter(kept.avatar.home, destination) },
      });
      changes.noteEdit(index);
    } else if (destination) {
      // One that is joining has stood nowhere.
      if (avatar && residents.hasStarted(index, tick)) avatar.setHome(homeAfter(avatar.record.home, destination));
      this.bind(index, destination);
    } else if (!kept) changes.leapt.add(index);
  }

  /** Its position must be the one that it is to have there. */
  bind(index: number, destination: Destination): void {
    this.residents.bound.set(index, destination);
    this.changes.noteMove(index);
  }

  closeSpace(): void {
    this.setting.instance?.askToClose();
  }

  noteCall(index: number, wrote: 'fields' | 'position' | 'nothing', hasEffects: boolean, tick: number): void {
    if (wrote === 'fields') {
      this.changes.noteEdit(index);
      if (this.entities.kindOf(index).keyed) this.woken.noteWrite(index, tick);
    } else if (wrote === 'position') this.changes.noteMove(index);
    if (wrote !== 'nothing') this.moments.noteCall(index, wrote === 'fields', tick);
    if (hasEffects) this.changes.noteEffect(index);
  }

  audit(index: number, before: Values, cause: Cause, tick: number): void {
    this.histories.note(index, before, cause, tick);
  }

  send(index: number, letter: Letter, tick: number): void {
    const record = isUnseen(this.entities.idOf(index)) ? this.woken.records.get(index) : undefined;
    this.mail.send(record ? { ...letter, life: record.life, woken: record.kept && true } : letter, tick);
  }

  setWatches(index: number, watches: readonly string[]): void {
    const avatar = this.residents.avatars.get(index)!;
    avatar.setWatches(watches);
    this.replyAfterCommit(avatar);
  }

  tellWatchers(index: number, message: Uint8Array, isReset: boolean, tick: number): void {
    this.moments.noteEvent(index, message, isReset, tick);
  }

  /** Stores an avatar's session, and then sends its answers and events. */
  replyAfterCommit(avatar: Avatar): void {
    this.changes.noteSession(avatar);
    this.outbox.replyLater(avatar);
  }

  tellPlayer(index: number, event: Omit<GameEvent, 'number'>, tick: number): void {
    const avatar = this.residents.avatars.get(index)!;
    this.replyAfterCommit(avatar);
    if (avatar.addEvent(event, tick)) return;
    this.metrics.overflows.inc({ queue: 'events' });
    this.outbox.close(avatar.record, 'overflow');
    avatar.unseat();
  }

  emitNearby(index: number, message: Uint8Array, follows: boolean, tick: number): void {
    this.emissions.push({ index, message, follows, waits: !this.residents.hasStarted(index, tick) });
  }

  broadcast(event: Omit<GameEvent, 'number'>): void {
    this.outbox.add('appends', { log: 'broadcasts', entry: JSON.stringify(event) });
  }

  output(name: string, output: Omit<OutputEntry, 'id' | 'time'>, tick: number): void {
    const entry = JSON.stringify({
      id: `${this.tenure()}-${++this.outputs}`,
      time: this.histories.unixAt(tick),
      ...output,
    });
    this.outbox.add('appends', { log: `output:${name}`, entry });
  }

  spawn(state: EntityState, tick: number, site = this.setting.surroundings.site): void {
    const index = this.residents.create(state, tick + 1);
    if (!this.setting.routes.isHere(site)) this.bind(index, { ...site, spawned: true });
    this.outbox.add('spawned', state.id);
  }

  despawn(index: number, tick: number): void {
    if (this.entities.kindOf(index).keyed) return this.endLife(index, tick);
    this.moments.noteExit(index, { reason: 'despawned' }, tick);
    this.residents.remove(index);
    this.outbox.add('despawned', this.entities.idOf(index));
    for (const letter of this.mail.boxes.takeAll(index) ?? []) this.mail.giveBack(letter, 'missing', tick);
  }

  kick(index: number, reason: string): void {
    const avatar = this.residents.avatars.get(index)!;
    avatar.kick(reason);
    this.changes.noteSession(avatar);
  }

  notePublished(): void {
    empty(this.emissions);
  }

  /** The call has left it with its defaults. What others have sent it stays. */
  private endLife(index: number, tick: number): void {
    const record = this.woken.records.get(index)!;
    record.life = undefined;
    this.moments.noteReset(index, tick);
    const isTimer = (letter: Letter): boolean =>
      !isComingBack(letter) && letter.from !== null && nameOf(letter.from) === record.name;
    for (const { ask } of this.mail.boxes.takeSome(index, isTimer, tick))
      this.mail.answer(ask, { status: 'returned', reason: 'missing' }, tick);
  }
}
