import { SetupError } from '../../../lib/runtime/errors.ts';
import type { Engine, Transport, TransportOptions } from './transport.ts';
import { loadUws } from './uws-module.ts';
import { listenUws } from './uws-transport.ts';
import { listenWs } from './ws-transport.ts';

/** Listens with `engine`, or else with the fastest one that loads. */
export async function listen(options: TransportOptions, engine?: Engine): Promise<Transport> {
  if (engine === 'ws') return listenWs(options);
  if (engine !== undefined && engine !== 'uws') {
    throw new SetupError(`There is no engine "${String(engine)}". Pass --engine uws or --engine ws.`);
  }
  const uws = loadUws();
  if (!(uws instanceof SetupError)) return listenUws(uws, options);
  if (engine === 'uws') throw uws;
  return listenWs(options);
}
