import * as v from 'valibot';
import { accept } from '../../../lib/runtime/shape.ts';
import { SetupError } from '../../../lib/runtime/errors.ts';
import type { Engine, Transport, TransportOptions } from './transport.ts';
import { loadUws } from './uws-module.ts';
import { listenUws } from './uws-transport.ts';
import { listenWs } from './ws-transport.ts';

const ENGINE = v.optional(
  v.picklist(['uws', 'ws'], ({ input }) => `There is no engine "${String(input)}". Pass --engine uws or --engine ws.`),
);

/** Listens with `engine`, or else with the fastest one that loads. */
export async function listen(options: TransportOptions, engine?: Engine): Promise<Transport> {
  if (accept(ENGINE, engine) === 'ws') return listenWs(options);
  const uws = loadUws();
  if (!(uws instanceof SetupError)) return listenUws(uws, options);
  if (engine === 'uws') throw uws;
  return listenWs(options);
}
