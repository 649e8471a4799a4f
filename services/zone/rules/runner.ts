import type { Letter } from '../../../lib/cluster/entries.ts';
import type { Command, Outcome } from '../../../lib/wire/commands.ts';
import type { Environment } from '../environment.ts';
import type { Region } from '../ownership/region.ts';
import type { Avatar } from './avatar.ts';
import { Caller } from './call.ts';
import type { Entity } from './entity.ts';
import { Sessions } from './sessions.ts';

/** Runs the game's rules in their promised order: an entity's messages, its tick, then its commands. */
export class Runner {
  readonly sessions: Sessions;
  private readonly caller: Caller;

  constructor(private readonly environment: Environment) {
    this.caller = new Caller(environment);
    this.sessions = new Sessions(environment, this.caller);
  }

  /** Says where and when the calls that follow take place. */
  enter(region: Region, tick: number): Caller {
    this.caller.region = region;
    this.caller.tick = tick;
    return this.caller;
  }

  run(region: Region, tick: number): void {
    const caller = this.enter(region, tick);
    for (const entity of region.awake) {
      if (entity.firstTick > tick) continue;
      const { avatar, rules } = entity;
      if (avatar) this.sessions.beforeRules(entity, avatar);
      if (entity.mail !== null && entity.mail[0].due <= tick) this.deliverMail(entity);
      if (rules.tick && !entity.ended) caller.call(entity, 'tick', rules.tick);
      if (avatar) {
        if (avatar.commands.length > 0) this.runCommands(entity, avatar);
        this.sessions.afterRules(entity, avatar);
      } else if (!rules.tick && entity.mail === null) region.awake.delete(entity);
    }
  }

  private deliverMail(entity: Entity): void {
    const { region, tick } = this.caller;
    for (const letter of region.mail.takeDue(entity, tick)) {
      const failure = entity.ended ? 'missing' : this.deliver(entity, letter);
      if (failure !== null) region.mail.giveBack(letter, failure, tick + 1);
    }
  }

  /** Null, or why the message goes back. */
  private deliver(entity: Entity, letter: Letter): string | null {
    const { caller } = this;
    const section = letter.returned === undefined ? 'messages' : 'returned';
    if (section === 'returned') this.environment.metrics.returned.inc();
    const handler = entity.rules[section]?.[letter.name];
    if (!handler) return 'unhandled';
    caller.letter = letter;
    // Frozen, because a message that goes back must be the one that was sent.
    const verdict = caller.call(entity, `${section}.${letter.name}`, handler, Object.freeze(letter.payload));
    caller.letter = null;
    return verdict === 'done' ? null : verdict === 'rejected' ? caller.rejection : 'failed';
  }

  private runCommands(entity: Entity, avatar: Avatar): void {
    const { commands, inputs, record } = avatar;
    while (commands.length > 0 && record.kicked === undefined && !inputs.holds(commands[0].afterInput)) {
      avatar.conclude(this.runCommand(entity, commands.shift()!));
      this.caller.region.replyAfterCommit(entity);
    }
  }

  private runCommand(entity: Entity, { number, type, payload, viewTick }: Command): Outcome {
    const { caller } = this;
    const { name } = type;
    const handler = entity.rules.commands?.[name];
    if (!handler) return { number, status: 'failed', reason: `the game has no rule for the command ${name}` };
    const result = this.environment.model.results.find(name)?.fields;
    caller.viewTick = viewTick;
    const status = caller.call(entity, `commands.${name}`, handler, type.fields.named(payload), result);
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
