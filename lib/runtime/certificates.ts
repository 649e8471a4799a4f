import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createSecureContext } from 'node:tls';
import { SetupError, messageOf } from './errors.ts';

const PEM_IS_TEXT = 'A PEM file is ASCII or UTF-8, not UTF-16 or DER, and its lines end in LF or CRLF.';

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
    createSecureContext({ cert });
  } catch (error) {
    throw new SetupError(`${flag}-cert: ${certFile} has a certificate that can't be used (${messageOf(error)}).`);
  }
  try {
    createSecureContext({ cert, key });
  } catch (error) {
    throw new SetupError(
      `${flag}-key: ${keyFile} is not the unencrypted PEM key of the certificate in ${certFile} (${messageOf(error)}). ${PEM_IS_TEXT}`,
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
  throw new SetupError(`${flag}: ${file} holds no PEM certificate. ${PEM_IS_TEXT}`);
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
