// One key counts what has been made and used up. All else only moves, so the world must hold exactly that much.
import type { Rules } from 'shardless';
import type { Ware } from '../goods.ts';
import { LEDGER, type Demo } from '../schema.ts';
import type { AnyCtx } from './common.ts';

/** Call it in the rule that makes or uses up the goods, so that a crash keeps both or neither. */
export function book(ware: Ware, change: number, ctx: AnyCtx): void {
  ctx.send(LEDGER, 'book', { ware, change });
}

export const ledger: Rules<Demo, 'ledger'> = {
  messages: { book: ({ made }, { ware, change }) => void made.set(ware, (made.get(ware) ?? 0) + change) },
};
