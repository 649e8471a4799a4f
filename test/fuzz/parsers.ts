import { readInputRows } from '../../lib/cluster/link/input-rows.ts';
import { emptyViewerRow, readViewerRow } from '../../lib/cluster/link/viewer-rows.ts';
import { BitReader, WireError } from '../../lib/model/bits.ts';
import { Words } from '../../lib/model/words.ts';
import { decodeAnswer, decodeCommand, decodeEvent } from '../../lib/protocol/commands.ts';
import { isIncrement, readIncrementHeader } from '../../lib/protocol/increment.ts';
import { decodeJson, decodeSignal } from '../../lib/protocol/protocol.ts';
import { NOTHING, readOffset, readPrivate, readSnapshotBody, readSnapshotHeader } from '../../lib/protocol/snapshot.ts';
import { decodeUpdate } from '../../lib/protocol/update.ts';
import { readPacketHeader, StreamReader } from '../../lib/replication/version-stream.ts';
import { seededRandom } from '../../lib/runtime/random.ts';
import { openEntry } from '../../lib/store/entries.ts';
import { acceptOffer } from '../../services/gateway/sessions/shapes.ts';
import { LinkTable } from '../../services/gateway/snapshots/link-table.ts';
import { Rows } from '../../services/zone/region/rows.ts';
import {
  checkAvatar,
  checkLetter,
  checkLogin,
  checkRow,
  parseStored,
} from '../../services/zone/region/stored-shapes.ts';
import { readSectionStart, readSummaryHeader, readTail } from '../../services/zone/subscriptions/borders/message.ts';
import { Transcript, VECTORS } from '../wire/transcript.ts';
import { anyOf, mutateBytes, mutateJson } from './mutate.ts';
import { endEpochs, tappedWorld } from './tapped-world.ts';

/** What a parser makes of a message may be this much larger than it, in JSON, beside what its context holds. */
const MAX_GROWTH = 1000;

/** By parser: valid messages, each with the function that parses it in the state in which it came. */
type Corpus = Record<string, { data: Uint8Array | string; parse(data): unknown }[]>;

function addClientTraffic(add): void {
  const sessions = VECTORS.flatMap((load) => load().sessions);
  for (const { messages } of sessions) {
    const transcript = new Transcript();
    for (const { from, bytes: hex, type, means } of messages) {
      const bytes = Uint8Array.from(Buffer.from(hex, 'hex'));
      const { model, history, protocol } = transcript;
      const baseline = history?.applied.find(({ tick }) => tick === means?.baselineTick) ?? NOTHING;
      const snapshot = (data) => {
        const source = new BitReader(data);
        const { tick } = readSnapshotHeader(source, means.tick - 1, 0);
        return [
          readPrivate(source, model, baseline.owned, protocol),
          readSnapshotBody(source, model, baseline.versions, tick, protocol),
        ];
      };
      const [header, coders] = [history?.chain?.header, history?.chain?.coders.slice()];
      const increment = (data) => {
        const source = new BitReader(data);
        const next = readIncrementHeader(source, model, header);
        if (next?.hasOffset) readOffset(source, model, {});
        return (
          next &&
          history.increments.readBody(source, { versions: baseline.versions, coders: [...coders] }, next.tick, [])
        );
      };
      const name = type === 'snapshot' && isIncrement(bytes) ? 'increment' : type;
      const decode = {
        snapshot,
        increment,
        update: (data) => decodeUpdate(data, model, protocol),
        command: decodeCommand,
        answer: decodeAnswer,
        event: decodeEvent,
      }[name];
      const other = typeof means === 'number' ? decodeSignal : decodeJson;
      if (means !== null) add(decode ? name : 'signal or JSON', bytes, (data) => (decode ?? other)(data, model));
      transcript.read(from, bytes);
    }
  }
  const offer = { ufrag: 'abcd', password: 'p'.repeat(22), fingerprint: Array(32).fill('0F').join(':') };
  add('UDP offer', Buffer.from(`\b${JSON.stringify(offer)}`), (data) => acceptOffer(decodeJson(data)));
}

async function addClusterTraffic(add): Promise<void> {
  const passed = [];
  const { world, step } = await tappedWorld(
    1,
    (kind, data, context) => (passed.push([kind, data.slice(), context]), data),
  );
  for (let tick = 0; tick < 120; tick++) await step().then(() => tick === 100 && endEpochs(world.cluster.store));
  await world.close();
  const { model, rulebook, atlas } = world.cluster.zones[0].service.parts;
  const codec = new Rows(rulebook);

  // Each packet is read into a copy of the table that the first reader to accept it had.
  const table = { add: (version) => ({ version }), change() {}, drop() {} };
  const readers = [new Map()];
  const packet = (rows, source) => {
    const reader = new StreamReader(model, table);
    for (const [handle, row] of rows) reader.rows.set(handle, row);
    reader.readRows(source, readPacketHeader(source));
    return reader.rows;
  };

  /** Each section is read into the same table, which is enough to reach every kind of row. */
  const summary = (rows, data) => {
    const source = new BitReader(data);
    const { tick } = readSummaryHeader(source);
    const section = readSectionStart(source, atlas);
    return section?.audience ? [packet(rows, source), readTail(source, model, section.region, tick)] : [rows];
  };
  const addPacket = (kind, data, read) => {
    for (const rows of readers.toReversed()) {
      try {
        readers.push(read(rows, data)[0]);
        return add(kind, data, (damaged) => read(rows, damaged));
      } catch {
        // It belongs to another stream.
      }
    }
  };
  const viewers = (data, { viewerExtras }) => {
    const [words, extras, rows] = [new Words(), new BitReader(viewerExtras), []];
    words.load(data);
    for (let at = 0; at < words.length; at = readViewerRow(words, at, extras, model, rows.at(-1)))
      rows.push(emptyViewerRow());
    return rows;
  };
  // Each frame is read into a copy of the table that its link had.
  const tables = new Map();
  const addFrame = ({ frame, link }) => {
    const before = tables.get(link) ?? tables.set(link, new LinkTable(model)).get(link);
    const rows = before.versions.map((_, handle) => [handle, before.versionOf(handle), before.rows.coderOf(handle)]);
    for (const name of ['entities', 'changes'].filter((each) => frame[each].length > 1)) {
      add(`frame's ${name}`, frame[name], (damaged) => {
        const table = new LinkTable(model);
        for (const row of rows) table.add(...row);
        table.apply({ ...frame, [name]: damaged });
        // Those that it had before say nothing of the frame's size.
        return table.versions.flatMap((_, handle) => (handle < rows.length ? [] : table.versionOf(handle)));
      });
    }
    before.apply(frame);
  };
  const stored = {
    'stored entity': (json) => codec.decode(checkRow(parseStored(json))).values,
    'stored message': (json) => codec.reviveLetter(checkLetter(parseStored(json))),
    'stored session': (json) => codec.reviveAvatar(model.avatar, checkAvatar(parseStored(json))),
    'stored login': (json) => checkLogin(parseStored(json)),
  };
  for (const [kind, data, context] of passed) {
    if (kind === 'summary') addPacket(kind, data, summary);
    else if (kind === 'entities') addFrame(context);
    else if (kind === 'viewers' && data.length > 0)
      add("frame's viewers", data, (damaged) => viewers(damaged, context.frame));
    else if (kind === 'inputs')
      add('uplink', data, (damaged) => readInputRows(new BitReader(damaged), model, () => {}));
    else if (typeof data === 'string') {
      // The store's own wrapping of a login or a returned message is an array.
      const value = data.startsWith('[')
        ? openEntry(`${data.startsWith('["m') ? 'R' : 'A'}${data}`).value
        : JSON.parse(data);
      const what = value.kind ? 'entity' : value.payload ? 'message' : value.outcomes ? 'session' : 'login';
      add(`stored ${what}`, JSON.stringify(value), stored[`stored ${what}`]);
    }
  }
}

/** A stored text is refused with a message of ours. Any other kind of error means that something was not checked. */
const isRefusal = (error, data) =>
  typeof data === 'string' ? ['Error', 'ValueError'].includes(error.name) : error instanceof WireError;

const sizeOf = (result) =>
  JSON.stringify(result ?? null, (key, value) => (key === 'kind' ? 0 : value instanceof Map ? [...value] : value))
    .length;

/** Gives each parser its share of damaged messages. Resolves to how many each accepted and refused. */
export async function fuzzParsers(cases: number, seed: number) {
  const corpus: Corpus = {};
  const add = (name, data, parse) => void (corpus[name] ??= []).push({ data, parse, size: sizeOf(parse(data)) });
  addClientTraffic(add);
  await addClusterTraffic(add);

  const random = seededRandom(seed);
  const names = Object.keys(corpus);
  const tally = Object.fromEntries(names.map((name) => [name, { accepted: 0, refused: 0 }]));
  for (let i = 0; i < cases; i++) {
    const name = names[i % names.length];
    const { data, parse, size } = anyOf(random, corpus[name]);
    const damaged = typeof data === 'string' ? mutateJson(random, data) : mutateBytes(random, data);
    try {
      if (sizeOf(parse(damaged)) > size + MAX_GROWTH * damaged.length) throw new RangeError('the result is too large');
      tally[name].accepted++;
    } catch (cause) {
      const shown = typeof data === 'string' ? damaged : Buffer.from(damaged).toString('hex');
      if (!isRefusal(cause, data)) throw new Error(`Case ${i} of seed ${seed}, a ${name}: ${shown}`, { cause });
      tally[name].refused++;
    }
  }
  return tally;
}
