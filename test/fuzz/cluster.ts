import { seededRandom } from '../../lib/runtime/random.ts';
import { TO_CLIENT, TO_GATEWAY } from '../../lib/protocol/protocol.ts';
import { mutateBytes, mutateJson } from './mutate.ts';
import { endEpochs, tappedWorld, type Kind } from './tapped-world.ts';

export const KINDS: Kind[] = [
  'toGateway',
  'toClient',
  'summary',
  'entities',
  'changes',
  'viewers',
  'inputs',
  'entry',
  'row',
];
const TICKS = 150;

/**
 * Damages one kind of traffic in a running cluster, so that what a parser lets through meets the code behind it. It
 * rejects if anything throws out of a process. Resolves to the number of messages damaged.
 */
export async function fuzzCluster(kind: Kind, seed: number): Promise<number> {
  const random = seededRandom(seed);
  let damaged = 0;
  const { world, step } = await tappedWorld(seed, (passing, data) => {
    if (passing !== kind || random() > 0.3) return data;
    // A client believes the schema that its gateway tells it.
    if (kind === 'toClient' && data[0] === TO_CLIENT.welcome) return data;
    damaged++;
    if (typeof data === 'string') return mutateJson(random, data);
    if (kind !== 'toGateway' || data[0] !== TO_GATEWAY.hello) return mutateBytes(random, data);
    return Buffer.from(`\0${mutateJson(random, Buffer.from(data.subarray(1)).toString())}`);
  });
  for (let tick = 0; tick < TICKS; tick++) {
    // Makes every region load again.
    if (kind === 'row' && tick % 15 === 14) endEpochs(world.cluster.store);
    await step();
  }
  await world.close();
  return damaged;
}
