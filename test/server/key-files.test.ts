import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import tls from 'node:tls';
import { afterAll, afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { listenGrpc } from '../../lib/cluster/link/grpc-link.ts';
import { readIdentity } from '../../lib/runtime/certificates.ts';
import { listen } from '../../services/gateway/transport/listen.ts';
import { loadUws } from '../../services/gateway/transport/uws-module.ts';
import { secret } from '../../tools/cli/settings.ts';
import { linkDialler } from '../../services/host/links.ts';
import { selfSigned } from '../support/certificate.ts';

const dir = mkdtempSync(join(tmpdir(), 'shardless-keys-'));
afterAll(() => rmSync(dir, { recursive: true }));
afterEach(() => void (vi.unstubAllEnvs(), vi.restoreAllMocks()));

const BOM = '\ufeff';
const SECRET = 'ein Geheimnis für alle';
const { cert, key } = await selfSigned(dir, 'IP:127.0.0.1,IP:192.0.2.1,DNS:zones.test');
const textOf = (file) => readFileSync(file, 'utf8');

function write(name, text, encoding = 'utf8') {
  writeFileSync(join(dir, name), text, encoding);
  return join(dir, name);
}

const marked = { cert: write('bom.crt', BOM + textOf(cert)), key: write('bom.key', BOM + textOf(key)) };

test('a secret file is UTF-8, with a byte order mark or without', () => {
  const read = (text, encoding) => {
    vi.stubEnv('SHARDLESS_TOKEN_SECRET_FILE', write('secret', text, encoding));
    return secret('TOKEN');
  };
  expect([read(SECRET), read(`${BOM}${SECRET}\r\n`)]).toEqual([SECRET, SECRET]);
  expect(() => read(SECRET, 'latin1')).toThrow(`${join(dir, 'secret')}, which is not UTF-8`);
  expect(() => read(`${BOM}only ASCII letters in it`, 'utf16le')).toThrow('not UTF-8');
});

test('a secret variable that Node could not decode is refused', () => {
  vi.stubEnv('SHARDLESS_TOKEN_SECRET', Buffer.from(SECRET, 'latin1').toString());
  expect(() => secret('TOKEN')).toThrow('SHARDLESS_TOKEN_SECRET is not UTF-8');
});

test.each([
  [marked.cert, key, /--tls-cert: .*bom\.crt has a byte order mark/],
  [cert, marked.key, /--tls-key: .*bom\.key has a byte order mark/],
  [write('chain.crt', textOf(cert) + textOf(marked.cert)), key, /chain\.crt has a byte order mark/],
])('a byte order mark is read by ws, and named for uWS (%#)', async (certFile, keyFile, message) => {
  const options = { host: '127.0.0.1', port: 0, tls: readIdentity('--tls', certFile, keyFile) };
  await (await listen(options, 'ws')).close();
  await expect(listen(options, 'uws')).rejects.toThrow(loadUws() instanceof Error ? /can't load/ : message);
});

test.each([
  [write('wide.crt', BOM + textOf(cert), 'utf16le'), key, /--link-cert: .*wide\.crt.*UTF-16/],
  [cert, write('wide.key', BOM + textOf(key), 'utf16le'), /--link-key: .*wide\.key.*UTF-16/],
  [write('cut.crt', textOf(cert) + textOf(cert).slice(0, 99)), key, /--link-cert: .*cut\.crt has a certificate that/],
])('a PEM file that cannot be read is named (%#)', (certFile, keyFile, message) => {
  expect(() => readIdentity('--link', certFile, keyFile)).toThrow(message);
});

/** Resolves when the zone has heard the gateway, or else with why the link closed. */
async function link(files, linkName) {
  let settle;
  const outcome = new Promise((resolve) => (settle = resolve));
  const accept = () => (settle('linked'), { message() {}, closed() {} });
  const server = await listenGrpc({
    host: '127.0.0.1',
    port: 0,
    accept,
    tls: readIdentity('--link', files.cert, files.key),
  });
  const end = linkDialler({ linkCa: files.cert, linkName })(server.address, 'g', { message() {}, closed: settle });
  onTestFinished(() => (end.close(), server.close()));
  return outcome;
}

test.each([
  [undefined, /^linked$/, 'zone.invalid'],
  ['192.0.2.1', /^linked$/, 'zone.invalid'],
  ['192.0.2.2', /192\.0\.2\.2/, 'zone.invalid'],
  ['zones.test', /^linked$/, 'zones.test'],
])('a link named %s checks that name, and sends no IP address as one', async (name, outcome, servername) => {
  const connect = vi.spyOn(tls, 'connect');
  expect(await link(marked, name)).toMatch(outcome);
  expect(connect.mock.calls[0][0].servername).toBe(servername);
});

test("a zone whose certificate lacks the zone's address is refused", async () => {
  expect(await link(await selfSigned(dir, 'DNS:zone.invalid'))).toMatch(/IP: 127\.0\.0\.1 is not in/);
});
