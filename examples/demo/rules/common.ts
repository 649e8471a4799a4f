import type { Ctx, Id, Region as AnyRegion, Rules, Self, Target } from 'shardless';
import type { Demo } from '../schema.ts';

export type Player = Self<Demo, 'player'>;
export type PlayerCtx = Ctx<Demo, 'player'>;
/** What one feature adds to the player's rules. */
export type Feature = Rules<Demo, 'player'>;
export type Region = AnyRegion<Demo>;
/** What every rule's `ctx` has, whether or not its entity has a place. */
export type AnyCtx = Pick<PlayerCtx, 'send' | 'reject'>;

/** Ticks. */
export const SECOND = 20;
/** For a player who may be logged out. Waking them keeps their mailbox empty. */
export const WAKE = { offline: 'wake' } as const;

/** Every feature's `tick`, `connected` and `disconnected` run, in this order. A handler belongs to one feature. */
export function combine(...features: Feature[]): Feature {
  const all = (name: 'tick' | 'connected' | 'disconnected'): Feature['tick'] => {
    const rules = features.flatMap((feature) => feature[name] ?? []);
    return (self, ctx) => rules.forEach((rule) => rule(self, ctx));
  };
  const merged = (name: 'commands' | 'messages' | 'returned'): object =>
    Object.assign({}, ...features.map((feature) => feature[name]));
  return {
    ...Object.assign({}, ...features),
    ...{ tick: all('tick'), connected: all('connected'), disconnected: all('disconnected') },
    ...{ commands: merged('commands'), messages: merged('messages'), returned: merged('returned') },
  };
}

export function idOf(target: Target<Demo>): Id | null {
  return typeof target === 'number' ? target : null;
}

export function keyOf(target: Target<Demo>): string | undefined {
  return typeof target === 'object' && target !== null && 'key' in target ? target.key : undefined;
}

export function tell(text: string, ctx: PlayerCtx): void {
  ctx.emit('notice', { text }, { to: 'self' });
}

/** The `returned` of a message that carries nothing. With none, it would become a dead letter. */
export function ignore(): void {}

type Message = Parameters<AnyCtx['send']>[1];
export type Refusal = ReturnType<AnyCtx['reject']>;

/**
 * The `returned` of a message that must arrive. If its target's mail is full, it goes again later. For any other
 * reason, such as a player who has been removed, it becomes a dead letter for staff to look at.
 */
export function retry(name: Message) {
  return (_self: unknown, payload: object, ctx: AnyCtx & { to: Target<Demo>; reason: string }): Refusal | void =>
    ctx.reason === 'full'
      ? ctx.send(ctx.to, name, payload, { afterTicks: 5 * SECOND, ...WAKE })
      : ctx.reject(ctx.reason);
}
