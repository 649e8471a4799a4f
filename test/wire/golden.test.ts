import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { BitReader, BitWriter } from '../../lib/model/bits.ts';
import { CLOSE_CAUSES } from '../../lib/protocol/close-causes.ts';
import { decodeCommand, encodeAnswer, encodeCommand, encodeEvent } from '../../lib/protocol/commands.ts';
import { codecFor } from '../../lib/model/field-codec.ts';
import { PROTOCOL_VERSION } from '../../lib/protocol/protocol.ts';
import { sdpOf } from '../../lib/protocol/udp.ts';
import { decodeUpdate, encodeUpdate } from '../../lib/protocol/update.ts';
import { Transcript } from './transcript.ts';

const read = (name) => readFileSync(new URL(`../../${name}`, import.meta.url), 'utf8');
const vectors = JSON.parse(read('proto/vectors.json'));
const bytesOf = (hex) => Uint8Array.from(Buffer.from(hex, 'hex'));

function written(write) {
  const out = new BitWriter();
  write(out);
  return out.finish();
}

test('numbers and fields are read and written as the vectors say', () => {
  expect(vectors.protocol).toBe(PROTOCOL_VERSION);
  for (const { code, parameter, value, bytes } of vectors.numbers) {
    const method = code === 'bits' ? 'uint' : code;
    expect(new BitReader(bytesOf(bytes))[method](parameter)).toBe(value);
    expect(written((out) => out[method](value, parameter))).toEqual(bytesOf(bytes));
  }
  for (const { field, value, old, bytes } of vectors.fields) {
    expect(codecFor(field).read(new BitReader(bytesOf(bytes)), old)).toEqual(value);
    expect(written((out) => codecFor(field).write(out, value, old))).toEqual(bytesOf(bytes));
  }
});

test.each(vectors.sessions)('the session with $name means what it did', ({ messages }) => {
  const transcript = new Transcript();
  for (const { from, bytes: hex, type, means } of messages) {
    const [bytes, { model, history }] = [bytesOf(hex), transcript];
    expect(JSON.parse(JSON.stringify(transcript.read(from, bytes)))).toEqual({ type, means });
    const write = {
      update: () => encodeUpdate(new BitWriter(), model, decodeUpdate(bytes, model)),
      command: () => encodeCommand(model, decodeCommand(bytes, model)),
      answer: () => encodeAnswer(model, means, means.tick),
      event: () => encodeEvent(model, means),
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
