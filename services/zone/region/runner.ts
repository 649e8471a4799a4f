import type { Counter } from 'prom-client';
import { type Ask, isAwaited, type Letter } from '../../../lib/cluster/entries.ts';
import type { Command, Outcome } from '../../../lib/protocol/commands.ts';
import type { AnyKindRules } from '../../../lib/schema/game.ts';
import type { Caller } from '../rules/call.ts';
import type { Work } from '../rules/game-call.ts';
import type { Rulebook } from '../rules/rulebook.ts';
import type { Answers } from './answers.ts';
import type { Avatar } from './avatar.ts';
import type { Effects } from './effects.ts';
import type { Mail } from './mail.ts';
import { MAX_OUTBOX } from './outbox.ts';
import type { Residents } from './residents.ts';
import type { Sessions } from './sessions.ts';
import type { Woken } from './woken.ts';

const NOT_ASKED: Ask = { hops: 0, path: [] };

/** Runs a region's rules in their promised order: an entity's messages, its tick, then its commands. */
export class Runner {
  constructor(
    private readonly rulebook: Rulebook,
    private readonly caller: Caller,
    private readonly residents: Residents,
    private readonly effects: Effects,
    private readonly mail: Mail,
    private readonly sessions: Sessions,
    private readonly woken: Woken,
    private readonly answers: Answers,
    private readonly returned: Counter,
  ) {}

  /** Returns whether any mail fell due. */
  *run(tick: number): Work<boolean> {
    const { caller, residents, sessions } = this;
    const { entities, awake } = residents;
    const { boxes } = this.mail;
    const { kinds, model } = this.rulebook;
    boxes.wake(tick, awake, (letter) => this.mail.receive(letter, tick));

    const hasMail = boxes.nextTick === 0;
    let someSleep = false;
    for (let i = 0; i < awake.size; i++) {
      const index = awake.items[i];
      const kind = entities.kindOf(index);
      const rules = kinds[kind.index];
      const avatar = kind === model.avatar ? residents.avatars.get(index) : undefined;
      if (kind.keyed || (kind === model.avatar && !avatar)) {
        someSleep = true;
        if (this.woken.records.get(index)?.waking || !boxes.isDue(index)) continue;
        yield* this.deliverMail(index, rules, tick);
        this.woken.noteUse(index, tick);
      } else if (residents.stays(index) && residents.hasStarted(index, tick)) {
        if (avatar && sessions.opens(avatar)) yield* sessions.open(avatar);
        if (boxes.isDue(index)) yield* this.deliverMail(index, rules, tick);
        if (rules.tick && residents.stays(index) && !caller.rests(index, 'tick')) {
          yield caller.begin(index, 'tick', rules.tick);
          caller.end();
        }
        if (avatar && avatar.commands.length > 0) yield* this.runCommands(avatar, rules);
        if (avatar && residents.stays(index) && sessions.ends(avatar)) yield* sessions.end(avatar);
      }
      someSleep ||= !entities.isPresent(index) || !(avatar || rules.tick);
    }
    if (someSleep)
      awake.retain((index) => entities.isPresent(index) && (residents.isRestless(index) || boxes.isDue(index)));
    return hasMail;
  }

  private *deliverMail(index: number, rules: AnyKindRules, tick: number): Work {
    const { caller, effects, mail } = this;
    // Mail can wait for a crowded outbox. A handler that met a full one would throw, and a return would be lost.
    while (mail.boxes.isDue(index) && this.residents.stays(index) && effects.room > MAX_OUTBOX / 2) {
      const [{ letter }] = mail.boxes.lettersOf(index);
      const section = letter.returned === undefined ? 'messages' : 'returned';
      if (caller.rests(index, section, letter.name)) return;
      mail.boxes.takeFirst(index, tick);
      if (letter.unknown) mail.putOff(index, letter, tick);
      else if (letter.answer) this.answers.pass(index, letter, tick);
      else if (section === 'messages') yield* this.handleMessage(index, rules, letter, tick);
      else yield* this.handleReturn(index, rules, letter, tick);
      // Taking the letter is an effect too.
      effects.noteCall(index, 'nothing', true, tick);
    }
  }

  private *handleMessage(index: number, rules: AnyKindRules, letter: Letter, tick: number): Work {
    const { caller, mail } = this;
    const { name, ask = NOT_ASKED } = letter;
    const handler = rules.messages?.[name];
    if (letter.offline === 'return' && this.woken.records.get(index)?.kept)
      return mail.giveBack(letter, 'offline', tick);
    if (!handler) return mail.giveBack(letter, 'unhandled', tick);

    const result = isAwaited(ask) ? this.rulebook.model.replies.find(name)?.fields : undefined;
    // Frozen, because a message that goes back must be the one that was sent.
    const occasion = { letter, payload: Object.freeze(letter.payload), result, asking: { name, ask } };
    const verdict = yield* caller.call(index, `messages.${name}`, handler, occasion);
    if (verdict !== 'done') mail.giveBack(letter, verdict === 'rejected' ? caller.rejection! : verdict, tick);
    else if (!caller.asked) mail.answer(ask, { status: 'done' }, tick, result && { name, payload: caller.result! });
  }

  private *handleReturn(index: number, rules: AnyKindRules, letter: Letter, tick: number): Work {
    const { name, life, payload } = letter;
    const handler = rules.returned?.[name];
    const isSender = life === undefined || life === this.woken.records.get(index)?.life;
    const occasion = { letter, payload: Object.freeze(payload) };
    this.returned.inc();
    const verdict = handler && isSender && (yield* this.caller.call(index, `returned.${name}`, handler, occasion));
    if (verdict !== 'done') this.mail.bury(letter);
    this.answers.pass(index, letter, tick);
  }

  private *runCommands(avatar: Avatar, rules: AnyKindRules): Work {
    const { commands, inputs, record } = avatar;
    while (commands.length > 0 && record.kicked === undefined && !inputs.holds(commands[0].afterInput)) {
      if (!this.residents.stays(avatar.index) || this.caller.rests(avatar.index, 'commands', commands[0].type.name))
        return;
      avatar.conclude(yield* this.runCommand(avatar, rules, commands.shift()!));
      this.effects.replyAfterCommit(avatar);
    }
  }

  private *runCommand(
    { index, record }: Avatar,
    rules: AnyKindRules,
    { number, type, payload, viewTick }: Command,
  ): Work<Outcome> {
    const { caller } = this;
    const { name } = type;
    const handler = rules.commands?.[name];
    if (!handler) return { number, status: 'failed', reason: `the game has no rule for the command ${name}` };

    const result = this.rulebook.model.results.find(name)?.fields;
    const occasion = {
      payload: type.fields.named(payload),
      viewTick,
      result,
      asking: { name, ask: { hops: 0, command: { session: record.session, number }, path: [] } },
    };
    const status = yield* caller.call(index, `commands.${name}`, handler, occasion);
    if (status === 'done' && caller.asked) return { number, status: 'pending', asked: true };
    if (status === 'done') return result ? { number, status, name, result: caller.result } : { number, status };
    // The error itself may hold what the player must not see, so it stays in the zone's log.
    return {
      number,
      status,
      reason: status === 'rejected' ? caller.rejection! : `the rule for ${name} threw an error`,
    };
  }
}
