import { readFileSync } from 'node:fs';
import { History } from '../../lib/client/history.ts';
import { Model } from '../../lib/model/model.ts';
import { type Units, unitsOf } from '../../lib/model/units.ts';
import { decodeAnswer, decodeCommand, decodeEvent } from '../../lib/protocol/commands.ts';
import { decodeJson, decodeSignal, TO_CLIENT, TO_GATEWAY } from '../../lib/protocol/protocol.ts';
import { isSnapshot } from '../../lib/protocol/snapshot.ts';
import { decodeUpdate } from '../../lib/protocol/update.ts';
import { viewOf } from '../../lib/replication/version.ts';
import { SortedMap } from '../../lib/schema/sorted-map.ts';

/** Says what each message of one connection means, in the form of `proto/vectors.json`. */
export class Transcript {
  model: Model;
  history: History;
  protocol = 1;
  private selfId = 0;
  private units: Units;
  private latestInput = 0;

  read(from: 'gateway' | 'client', bytes: Uint8Array): { type: string; means: unknown } {
    const types = from === 'client' ? TO_GATEWAY : TO_CLIENT;
    const type = isSnapshot(bytes) ? 'snapshot' : Object.keys(types).find((name) => types[name] === bytes[0]);
    return { type, means: (this[type] ?? decodeJson).call(this, bytes) };
  }

  welcome(bytes) {
    const welcome = decodeJson(bytes);
    this.model = new Model(welcome.schema);
    this.protocol = welcome.protocol ?? 1;
    this.history = new History(this.model, this.protocol);
    [this.selfId, this.units] = [welcome.self, unitsOf(welcome.schema, 'world')];
    return welcome;
  }

  space(bytes) {
    const space = decodeJson(bytes);
    this.units = unitsOf(this.model.spec, space.name);
    this.history.changeSpace(space.after, this.selfId);
    return space;
  }

  snapshot(bytes) {
    const applied = this.history.apply(bytes, this.latestInput);
    if (!applied) return null;
    const [{ units }, { avatar }] = [this, this.model];
    const leaps = applied.versions.map(({ track }) => track.leaps);
    const { tick, baselineTick, partial, inputAck, inputLead, offset, owned, despawned, versions } = applied;
    return {
      ...{ tick, baselineTick: baselineTick < 0 ? null : baselineTick, partial, inputAck, inputLead },
      owned: avatar.owned.named(owned),
      offset: offset && units.axes.map(({ name }) => offset[name]),
      despawned: despawned.toSorted((a, b) => a - b),
      entities: versions.map((version) => viewOf(version, tick, units)),
      ...(leaps.some(Boolean) && { leaps }),
    };
  }

  update(bytes) {
    const { ack, inputs, ...flags } = decodeUpdate(bytes, this.model, this.protocol);
    this.latestInput = Math.max(this.latestInput, inputs.at(-1)?.number ?? 0);
    return {
      ...ack,
      ...flags,
      inputs: inputs.map((each) => ({ ...each, values: this.model.input.named(each.values) })),
    };
  }

  command(bytes) {
    const { type, payload, ...rest } = decodeCommand(bytes, this.model);
    return { ...rest, name: type.name, payload: type.fields.named(payload) };
  }

  probe(bytes) {
    this.history.noteProbe(decodeSignal(bytes));
    return decodeSignal(bytes);
  }

  answer = (bytes) => decodeAnswer(bytes, this.model);
  event = (bytes) => decodeEvent(bytes, this.model);
  ping = decodeSignal;
  pong = decodeSignal;
}

/** The vectors of each version, oldest first. */
export const VECTORS = ['vectors.json', 'vectors-2.json'].map(
  (name) => () => JSON.parse(readFileSync(new URL(`../../proto/${name}`, import.meta.url), 'utf8')),
);

/** A vector has a map as a list of pairs. */
export const heldAs = (field, value) => (field.type === 'map' && value ? SortedMap.of([...value]) : value);
