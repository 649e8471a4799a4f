import { execFile } from 'node:child_process';
import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';

/** The paths of a new certificate and its key, in a new folder within `parent`. It is its own authority. */
export async function selfSigned(parent: string, names = 'IP:127.0.0.1'): Promise<{ cert: string; key: string }> {
  const dir = await mkdtemp(join(parent, 'tls-'));
  const [cert, key] = [join(dir, 'cert.pem'), join(dir, 'key.pem')];
  await promisify(execFile)('openssl', [
    ...'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=test'.split(' '),
    ...['-addext', `subjectAltName=${names}`, '-keyout', key, '-out', cert],
  ]);
  return { cert, key };
}
