import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createSecureContext } from 'node:tls';
import { SetupError, messageOf } from './errors.ts';

/** A certificate chain and its key, which are known to match. */
export interface Identity {
  certFile: string;
  keyFile: string;
  cert: Buffer;
  key: Buffer;
}

/** Undefined if neither file is given. `flag` is what `--…-cert` and `--…-key` start with. */
export function readIdentity(flag: string, certFile?: string, keyFile?: string): Identity | undefined {
  if (certFile === undefined && keyFile === undefined) return undefined;
  if (certFile === undefined || keyFile === undefined) {
    throw new SetupError(`${flag}-cert and ${flag}-key go together. Pass both, or neither.`);
  }
  const cert = readCertificates(`${flag}-cert`, certFile);
  const key = read(`${flag}-key`, keyFile);
  try {
    createSecureContext({ cert, key });
  } catch (error) {
    throw new SetupError(
      `${flag}-key: ${keyFile} is not the unencrypted PEM key of the certificate in ${certFile} (${messageOf(error)}).`,
    );
  }
  return { certFile, keyFile, cert, key };
}

export function readCertificates(flag: string, file: string): Buffer {
  const pem = read(flag, file);
  try {
    if (pem.includes('-----BEGIN CERTIFICATE-----') && new X509Certificate(pem)) return pem;
  } catch {
    // Refused below.
  }
  throw new SetupError(`${flag}: ${file} holds no PEM certificate.`);
}

function read(flag: string, file: string): Buffer {
  // A key that was given in place of its path must not be printed.
  if (file.includes('-----BEGIN')) throw new SetupError(`${flag} takes the path of a PEM file, not its content.`);
  try {
    return readFileSync(file);
  } catch (error) {
    throw new SetupError(`${flag}: can't read ${file} (${(error as NodeJS.ErrnoException).code}).`);
  }
}
