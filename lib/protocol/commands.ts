import { atMost, type BitReader, BitWriter, WireError } from '../model/bits.ts';
import { readText, writeText } from '../model/field-codec.ts';
import { type Identity, MAX_NAME_BYTES } from '../model/identity.ts';
import type { Model, PayloadModel } from '../model/model.ts';
import type { Named } from '../schema/layout.ts';
import type { Values } from '../schema/spec.ts';
import { readViewTick, writeViewTick } from './inputs.ts';
import {
  MAX_COMMANDS_IN_FLIGHT,
  MAX_PENDING_ASKS,
  openMessage,
  parseJson,
  startMessage,
  TO_CLIENT,
  TO_GATEWAY,
} from './protocol.ts';

export interface Command {
  /** From 1 in each session. */
  number: number;
  /** The client's oldest unanswered command. The avatar may forget the outcomes before it. */
  oldest: number;
  /** It runs once this input has been applied. */
  afterInput: number;
  viewTick: number;
  type: PayloadModel;
  payload: Values;
  /** The commands that asked, whose answers the client has got since its last command. The avatar may forget those. */
  settled?: number[];
}

export function encodeCommand(model: Model, command: Command): Uint8Array {
  const out = startMessage(TO_GATEWAY.command);
  out.wide(command.number);
  out.golomb(command.number - command.oldest, 0);
  out.wide(command.afterInput);
  writeViewTick(out, command.viewTick);
  model.commands.write(out, command.type);
  command.type.fields.write(out, command.payload);
  // The zeros that fill the last byte end this list.
  for (const number of command.settled ?? []) if (out.flag(true)) out.wide(command.number - number);
  return out.finish();
}

export function decodeCommand(bytes: Uint8Array, model: Model): Command {
  const source = openMessage(bytes);
  const number = source.wide();
  const oldest = number - atMost(source.golomb(0), Math.min(number, MAX_COMMANDS_IN_FLIGHT) - 1);
  const afterInput = source.wide();
  const viewTick = readViewTick(source);
  const type = model.commands.read(source);
  const command: Command = { number, oldest, afterInput, viewTick, type, payload: type.fields.read(source) };
  while (source.remaining > 0 && source.flag())
    atMost((command.settled ??= []).push(number - source.wide()), MAX_PENDING_ASKS);
  return command;
}

const STATUSES = ['done', 'rejected', 'failed', 'unknown'] as const;
/** Those of a command that has asked. It is answered twice: as 'pending', and later for good. */
const ASKED_STATUSES = ['done', 'returned', 'pending', 'unknown'] as const;

/** Longer reasons are cut where they are given. */
export const MAX_REASON_LENGTH = 500;

export interface Outcome {
  number: number;
  status: (typeof STATUSES | typeof ASKED_STATUSES)[number];
  asked?: boolean;
  reason?: string;
  /** For a command that has a result: its name, and the result. */
  name?: string;
  result?: Named;
}

/** `tick` is one whose snapshot shows the command's effect. */
export function encodeAnswer(model: Model, outcome: Outcome, tick: number): Uint8Array {
  const out = startMessage(outcome.asked ? TO_CLIENT.asked : TO_CLIENT.answer);
  out.wide(outcome.number);
  out.wide(tick);
  out.bits((outcome.asked ? ASKED_STATUSES : STATUSES).indexOf(outcome.status as 'done'), 2);
  if (outcome.status !== 'done') writeText(out, outcome.reason ?? '');
  else if (out.flag(outcome.name !== undefined)) {
    const type = model.results.get(outcome.name!);
    model.results.write(out, type);
    type.fields.write(out, type.fields.accept(outcome.result));
  }
  return out.finish();
}

export function decodeAnswer(bytes: Uint8Array, model: Model): Outcome & { tick: number } {
  const source = openMessage(bytes);
  const asked = bytes[0] === TO_CLIENT.asked;
  const [number, tick, status] = [source.wide(), source.wide(), (asked ? ASKED_STATUSES : STATUSES)[source.bits(2)]];
  const answer = { number, tick, status, ...(asked && { asked }) };
  if (answer.status !== 'done') return { ...answer, reason: readText(source, 3 * MAX_REASON_LENGTH) };
  if (!source.flag()) return answer;
  const { name, fields } = model.results.read(source);
  return { ...answer, name, result: fields.named(fields.read(source)) };
}

export interface GameEvent {
  /** Rises with each event for one client alone, and separately with each for everyone. 0 for a nearby one. */
  number: number;
  everyone?: boolean;
  from: Identity;
  name: string;
  payload: Named;
  /** A tick whose snapshot shows the state that it came with. */
  tick?: number;
}

/** An id, or else 0 and an address. */
export function writeIdentity(out: BitWriter, model: Model, identity: Identity): void {
  if (typeof identity === 'number') return out.wide(identity);
  out.wide(0);
  model.kinds.write(out, model.kinds.get(identity.kind));
  // JSON, since UTF-8 can't keep apart keys that differ in half of a surrogate pair.
  writeText(out, JSON.stringify(identity.key));
}

export function readIdentity(source: BitReader, model: Model): Identity {
  const id = source.wide();
  if (id > 0 || !model.spec.keyed) return id;
  const [{ name: kind }, key] = [model.kinds.read(source), parseJson(readText(source, MAX_NAME_BYTES))];
  return Object.freeze({ kind, key: `${key as string}` });
}

/** Adds the tick to an encoded event, after its last byte, where a client of the first release does not look. */
export function stampEvent(message: Uint8Array, tick: number): Uint8Array {
  const out = new BitWriter();
  out.raw(message);
  out.wide(tick);
  return out.finish();
}

export function encodeEvent(model: Model, { number, everyone = false, from, name, payload }: GameEvent): Uint8Array {
  const out = startMessage(TO_CLIENT.event);
  const type = model.events.get(name);
  out.wide(number);
  out.flag(everyone);
  writeIdentity(out, model, from);
  model.events.write(out, type);
  type.fields.write(out, type.fields.accept(payload));
  return out.finish();
}

export function decodeEvent(bytes: Uint8Array, model: Model): GameEvent {
  if (bytes[0] !== TO_CLIENT.event) throw new WireError('a message is no event');
  const source = openMessage(bytes);
  const [number, everyone, from] = [source.wide(), source.flag(), readIdentity(source, model)];
  const { name, fields } = model.events.read(source);
  const event = { number, everyone, from, name, payload: fields.named(fields.read(source)) };
  source.bits(source.remaining % 8);
  return source.remaining > 0 ? { ...event, tick: source.wide() } : event;
}
