import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { BitReader, BitWriter } from '../../lib/model/bits.ts';
import { editorFor } from '../../lib/model/editors.ts';
import { CLOSE_CAUSES } from '../../lib/protocol/close-causes.ts';
import { decodeCommand, encodeAnswer, encodeCommand, encodeEvent, stampEvent } from '../../lib/protocol/commands.ts';
import { PROTOCOL_VERSION } from '../../lib/protocol/protocol.ts';
import { sdpOf } from '../../lib/protocol/udp.ts';
import { decodeUpdate, encodeUpdate } from '../../lib/protocol/update.ts';
import { heldAs, Transcript, VECTORS } from './transcript.ts';

const read = (name) => readFileSync(new URL(`../../${name}`, import.meta.url), 'utf8');
const versions = VECTORS.map((load) => load());
const bytesOf = (hex) => Uint8Array.from(Buffer.from(hex, 'hex'));

function written(write) {
  const out = new BitWriter();
  write(out);
  return out.finish();
}

test('each version has vectors', () => {
  expect(versions.map(({ protocol }) => protocol)).toEqual(Array.from({ length: PROTOCOL_VERSION }, (_, i) => i + 1));
});

test.each(versions)('numbers and fields are read and written as the vectors of version $protocol say', (vectors) => {
  for (const { code, parameter, value, bytes } of vectors.numbers) {
    const method = code === 'bits' ? 'uint' : code;
    expect(new BitReader(bytesOf(bytes))[method](parameter)).toBe(value);
    expect(written((out) => out[method](value, parameter))).toEqual(bytesOf(bytes));
  }
  for (const { field, value, old, bytes } of vectors.fields) {
    const [codec, before] = [editorFor(field, vectors.protocol), heldAs(field, old)];
    const read = codec.read(new BitReader(bytesOf(bytes)), before);
    expect(read?.toJSON?.() ?? read).toEqual(value);
    expect(written((out) => codec.write(out, heldAs(field, value), before))).toEqual(bytesOf(bytes));
  }
});

const sessions = versions.flatMap(({ protocol, sessions }) => sessions.map((session) => ({ protocol, ...session })));

test.each(sessions)('the session of version $protocol with $name means what it did', ({ protocol, messages }) => {
  const transcript = new Transcript();
  for (const { from, bytes: hex, type, means } of messages) {
    const [bytes, { model, history }] = [bytesOf(hex), transcript];
    expect(JSON.parse(JSON.stringify(transcript.read(from, bytes)))).toEqual({ type, means });
    const write = {
      update: () => encodeUpdate(new BitWriter(), model, decodeUpdate(bytes, model, protocol), protocol),
      command: () => encodeCommand(model, decodeCommand(bytes, model)),
      answer: () => encodeAnswer(model, means, means.tick),
      event: () =>
        means.tick === undefined ? encodeEvent(model, means) : stampEvent(encodeEvent(model, means), means.tick),
    }[type];
    if (write) expect(write()).toEqual(bytes);
    if (type === 'update') expect(history.ackTicks()).toEqual(means.ticks);
  }
});

test('the protocol page has every close cause, and the SDP that the SDK builds', () => {
  const page = read('docs/protocol.md');
  const rows = [...page.matchAll(/^\| (4\d{3}) \| `(\w+)` +\| (yes|no) /gm)].map(([, ...cells]) => cells);
  const causes = Object.entries(CLOSE_CAUSES).map(([name, { status, retry }]) => [
    `${status}`,
    name,
    retry ? 'yes' : 'no',
  ]);
  expect(rows).toEqual(causes);
  const answer = { ufrag: 'UFRAG', password: 'PASSWORD', fingerprint: 'FINGERPRINT', hosts: ['HOST'], port: 'PORT' };
  expect(page).toContain(sdpOf(answer).replaceAll('\r', ''));
});
