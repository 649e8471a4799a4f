import { createHmac } from 'node:crypto';
import type { Metadata } from '@grpc/grpc-js';
import { sameSecret } from '../../runtime/secrets.ts';

const PROOF_KEY = 'shardless-proof';

/** Shows that a gateway has the cluster's secret, without giving it to whatever answers at a zone's address. */
export function addProof(metadata: Metadata, gatewayId: string, secret: string): void {
  metadata.set(PROOF_KEY, proofOf(gatewayId, secret));
}

export function hasProof(metadata: Metadata, gatewayId: string, secret: string): boolean {
  return sameSecret(String(metadata.get(PROOF_KEY)[0]), proofOf(gatewayId, secret));
}

function proofOf(gatewayId: string, secret: string): string {
  return createHmac('sha256', secret).update(`link ${gatewayId}`).digest('hex');
}
