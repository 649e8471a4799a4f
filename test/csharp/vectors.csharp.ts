import { expect, test } from 'vitest';
import { seededRandom } from '../../lib/runtime/random.ts';
import { below, mutateBytes, mutateJson } from '../fuzz/mutate.ts';
import { VECTORS } from '../wire/transcript.ts';
import { difference, startChecks } from './checks.ts';

const ask = startChecks();
const { numbers, fields, sessions } = VECTORS[1]();

test('numbers are read, and written but for Rice codes, which no client sends', async () => {
  for (const { code, value, bytes, parameter } of numbers)
    expect(await ask('number', { code, value, bytes, parameter })).toEqual({
      value,
      bytes: code === 'rice' ? null : bytes,
    });
});

test('values are read, and whole ones written', async () => {
  for (const vector of fields) {
    const bytes = 'old' in vector || vector.field.type === 'map' ? undefined : vector.bytes;
    expect(difference(await ask('field', vector), { value: vector.value, bytes }, 1e-9)).toBeUndefined();
  }
});

test.each(sessions)('the session of $name', async ({ messages }) => {
  const wanted = messages.map(({ type, bytes, means }) => {
    if (['update', 'command', 'ping'].includes(type)) return bytes;
    return type === 'answer' ? { ...means, name: undefined } : means;
  });
  expect(difference(await ask('session', { messages }), wanted, 1e-9)).toBeUndefined();
});

test('any text survives JSON', async () => {
  const texts = [
    '',
    ' ',
    '\n\t',
    '\0',
    '\ud83d',
    '\ud83d\n',
    '\udc00',
    '\uffff\ufffe',
    '\ufeff',
    '🐺',
    '\\u0041\\',
    '"<&',
    '__type',
    'a:b',
  ];
  const request = {
    texts,
    names: Object.fromEntries(texts.toReversed().map((text) => [text, {}])),
    first: { __type: {} },
    numbers: [1e-7, -0.07, 2 ** 53 - 1, 1e21],
  };
  expect(JSON.stringify(await ask('echo', request))).toBe(JSON.stringify({ do: 'echo', ...request }));
});

test('a large map follows its edits, and knows what they were', async () => {
  const [random, map] = [seededRandom(1), new Map()];
  const sorted = (entries) => [...entries].sort(([a], [b]) => a - b);
  const wanted = [];
  const batches = Array.from({ length: 60 }, (_, i) => {
    const keys = Array.from({ length: below(random, i % 3 ? 9 : 900) }, () => below(random, 1500));
    const edits = sorted(
      new Map(keys.map((key) => [key, map.has(key) && random() < (i < 30 ? 0.2 : 0.95) ? null : i])),
    );
    for (const [key, value] of edits) void (value === null ? map.delete(key) : map.set(key, value));
    wanted.push([sorted(map), edits]);
    return edits;
  });
  expect(difference(await ask('map', { batches }), wanted)).toBeUndefined();
});

test.each(sessions)('corrupt bytes in the session of $name throw nothing, and most are refused', async (session) => {
  const random = seededRandom(session.messages.length);
  const messages = session.messages.filter(({ from }) => from === 'gateway').map(({ bytes }) => bytes);
  const changes = Array.from({ length: 1000 }, (_, i) => {
    const at = i % 4 ? below(random, messages.length) : 0;
    const bytes = Buffer.from(messages[at], 'hex');
    const changed = at === 0 ? `\0${mutateJson(random, bytes.subarray(1).toString())}` : mutateBytes(random, bytes);
    return { at, bytes: Buffer.from(changed).toString('hex') };
  });
  const codes = await ask('corrupt', { messages, changes });
  expect(codes.filter((code) => code === 'Invalid').length).toBeGreaterThan(100);
});
