import { createHmac } from 'node:crypto';
import type { Metadata } from '@grpc/grpc-js';
import { sameSecret } from '../../runtime/secrets.ts';

const PROOF_KEYS = ['shardless-proof', 'shardless-other-proof'];

/** The cluster's secret, and while that is rotated another. Two processes link if they have one in common. */
export interface LinkSecrets {
  secret?: string;
  otherSecret?: string;
}

/** Shows that a gateway has the secrets, without giving them to whatever answers at a zone's address. */
export function addProofs(metadata: Metadata, gatewayId: string, { secret, otherSecret }: LinkSecrets): void {
  [secret, otherSecret].forEach(
    (each, i) => each === undefined || metadata.set(PROOF_KEYS[i], proofOf(gatewayId, each)),
  );
}

export function hasProof(metadata: Metadata, gatewayId: string, { secret, otherSecret }: LinkSecrets): boolean {
  const given = PROOF_KEYS.map((key) => String(metadata.get(key)[0]));
  return [secret, otherSecret].some(
    (each) => each !== undefined && given.some((proof) => sameSecret(proof, proofOf(gatewayId, each))),
  );
}

function proofOf(gatewayId: string, secret: string): string {
  return createHmac('sha256', secret).update(`link ${gatewayId}`).digest('hex');
}
