import type { Letter } from '../../../lib/cluster/entries.ts';
import type { Command, Outcome } from '../../../lib/protocol/commands.ts';
import type { Environment } from '../environment.ts';
import type { Region } from '../ownership/region.ts';
import type { Avatar } from './avatar.ts';
import { Caller } from './call.ts';
import type { Entity } from './entity.ts';
import type { Work } from './game-call.ts';
import { Sessions } from './sessions.ts';

/** Runs the game's rules in their promised order: an entity's messages, its tick, then its commands. */
export class Runner {
  readonly sessions: Sessions;
  readonly caller: Caller;

  constructor(private readonly environment: Environment) {
    this.caller = new Caller(environment);
    this.sessions = new Sessions(environment, this.caller);
  }

  /** Says where and when the calls that follow take place. */
  enter(region: Region, tick: number): Caller {
    this.caller.region = region;
    this.caller.tick = tick;
    this.caller.letter = this.caller.params = null;
    this.caller.viewTick = Infinity;
    return this.caller;
  }

  *run(region: Region, tick: number): Work {
    const caller = this.enter(region, tick);
    for (const entity of region.awake) {
      if (entity.firstTick > tick) continue;
      const { avatar, rules } = entity;
      if (entity.owedEvents !== null) region.events.addOwed(entity);
      if (avatar && this.sessions.opens(avatar)) yield* this.sessions.open(entity, avatar);
      if (entity.mail !== null && entity.mail[0].due <= tick) yield* this.deliverMail(entity);
      if (rules.tick && !entity.ended && !caller.rests(entity, 'tick')) {
        yield caller.begin(entity, 'tick', rules.tick);
        caller.end();
      }
      if (avatar) {
        if (avatar.commands.length > 0) yield* this.runCommands(entity, avatar);
        if (this.sessions.ends(avatar)) yield* this.sessions.end(entity, avatar);
      } else if (!rules.tick && entity.mail === null) region.awake.delete(entity);
    }
  }

  private *deliverMail(entity: Entity): Work {
    const { caller } = this;
    const { region, tick } = caller;
    // Mail can wait for a crowded outbox. A handler that met a full one would throw, and a return would be lost.
    while (entity.mail !== null && !entity.ended && region.outbox.size < region.outbox.limit / 2) {
      const [letter] = entity.mail;
      if (letter.due > tick || caller.rests(entity, sectionOf(letter), letter.name)) return;
      region.mail.takeFirst(entity);
      const failure = yield* this.deliver(entity, letter);
      if (failure !== null) region.mail.giveBack(letter, failure, tick + 1);
    }
  }

  /** Null, or why the message goes back. */
  private *deliver(entity: Entity, letter: Letter): Work<string | null> {
    const { caller } = this;
    const section = sectionOf(letter);
    if (section === 'returned') this.environment.metrics.returned.inc();
    const handler = entity.rules[section]?.[letter.name];
    if (!handler) return 'unhandled';
    caller.letter = letter;
    // Frozen, because a message that goes back must be the one that was sent.
    const verdict = yield* caller.call(entity, `${section}.${letter.name}`, handler, Object.freeze(letter.payload));
    caller.letter = null;
    return verdict === 'done' ? null : verdict === 'rejected' ? caller.rejection : 'failed';
  }

  private *runCommands(entity: Entity, avatar: Avatar): Work {
    const { commands, inputs, record } = avatar;
    while (commands.length > 0 && record.kicked === undefined && !inputs.holds(commands[0].afterInput)) {
      if (this.caller.rests(entity, 'commands', commands[0].type.name)) return;
      avatar.conclude(yield* this.runCommand(entity, commands.shift()!));
      this.caller.region.replyAfterCommit(entity);
    }
  }

  private *runCommand(entity: Entity, { number, type, payload, viewTick }: Command): Work<Outcome> {
    const { caller } = this;
    const { name } = type;
    const handler = entity.rules.commands?.[name];
    if (!handler) return { number, status: 'failed', reason: `the game has no rule for the command ${name}` };
    const result = this.environment.model.results.find(name)?.fields;
    caller.viewTick = viewTick;
    const status = yield* caller.call(entity, `commands.${name}`, handler, type.fields.named(payload), result);
    caller.viewTick = Infinity;
    if (status === 'done') return result ? { number, status, name, result: caller.result } : { number, status };
    // The error itself may hold what the player must not see, so it stays in the zone's log.
    return {
      number,
      status,
      reason: status === 'rejected' ? caller.rejection! : `the rule for ${name} threw an error`,
    };
  }
}

function sectionOf({ returned }: Letter): 'messages' | 'returned' {
  return returned === undefined ? 'messages' : 'returned';
}
