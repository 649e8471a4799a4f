import { isAwaited, type Letter } from '../../../lib/cluster/entries.ts';
import type { Model } from '../../../lib/model/model.ts';
import { MAX_REASON_LENGTH } from '../../../lib/protocol/commands.ts';
import { messageOf } from '../../../lib/runtime/errors.ts';
import type { Named } from '../../../lib/schema/layout.ts';
import type { Effects } from './effects.ts';
import { answerIn, type Mail, withoutLast } from './mail.ts';
import type { Residents } from './residents.ts';

/** Takes an answer from the entity that it has reached to whoever is next: another forwarder, the player or a back end. */
export class Answers {
  constructor(
    private readonly model: Model,
    private readonly residents: Residents,
    private readonly effects: Effects,
    private readonly mail: Mail,
  ) {}

  /** `letter` is an answer, or an ask that has come back and been to `returned`. */
  pass(index: number, letter: Letter, tick: number): void {
    const { ask } = letter;
    if (!ask || !isAwaited(ask)) return;
    const { name } = ask.path.at(-1)!;
    const isFirst = ask.command !== undefined && ask.path.length === 1;
    let answer = answerIn(letter);
    let payload: Named | undefined;
    const fields = answer.status === 'done' && (isFirst ? this.model.results : this.model.replies).find(name)?.fields;
    try {
      if (fields)
        payload = fields.named(
          fields.accept(Object.fromEntries(fields.names.map((each) => [each, letter.payload[each]]))),
        );
    } catch (error) {
      // The target has done its part, so this is no failure.
      answer = { status: 'unknown', reason: `the reply does not fit: ${messageOf(error)}`.slice(0, MAX_REASON_LENGTH) };
    }
    if (!isFirst) return this.mail.answer(withoutLast(ask), answer, tick, payload && { name, payload });

    const avatar = this.residents.avatars.get(index);
    if (avatar?.record.session !== ask.command!.session) return;
    avatar.answerAsk({
      number: ask.command!.number,
      asked: true,
      ...answer,
      ...(payload && { name, result: payload }),
    });
    this.effects.replyAfterCommit(avatar);
  }
}
