import { html } from 'lit-html';
import { repeat } from 'lit-html/directives/repeat.js';
import type { Id, Watched } from 'shardless';
import { describe, stacksOf } from '../../goods.ts';
import type { Demo } from '../../schema.ts';
import { problemWithName, tidy } from '../../text.ts';
import { stackList } from './bag.ts';
import { button, isolated, stackFields, stackOf, submitted, type View } from './parts.ts';
import { sentence, type Ui } from './ui.ts';

export function guildPanel(ui: Ui): () => View {
  const { client } = ui;
  const found = submitted(({ name }) => {
    const problem = problemWithName(name);
    return problem ? ui.tell(sentence(problem), true) : ui.attempt(client.command('foundGuild', { name: tidy(name) }));
  });
  return () => {
    const guild = client.watched.get({ kind: 'guild', key: client.self.guildKey });
    if (guild) return hall(ui, guild);
    return html`<small>A member can invite you to a guild. Or found your own.</small>
      <form class="row" @submit=${found}>
        <input
          name="name"
          aria-label="The guild's name"
          placeholder="Its name"
          autocomplete="off"
          dir="auto"
          required
        />
        <button>Found</button>
      </form>`;
  };
}

function hall(ui: Ui, { name, members, bank }: Watched<Demo, 'guild'>): View {
  const { client } = ui;
  const mayManage = members.get(client.self.id)?.isOfficer ?? false;
  const useBank = submitted((values) => {
    const stack = stackOf(values);
    if (values.way === 'out') return ui.attempt(client.command('withdraw', stack));
    return ui.attempt(client.command('deposit', stack), `You put ${describe(stack)} in the bank.`);
  });
  const order = (command: 'promote' | 'dismiss', member: Id, label: string, question: string): View =>
    button(label, () => ui.confirm(question, label, () => ui.attempt(client.command(command, { member }))));
  const row = ([id, member]: [Id, { name: string; isOfficer: boolean }]): View =>
    html`<li class="row">
      <span><bdi>${member.name}</bdi> <small>${member.isOfficer ? 'officer' : ''}</small></span>
      ${id === client.self.id ? order('dismiss', id, 'Leave', `Leave ${isolated(name)}?`) : ''}
      ${
        mayManage && !member.isOfficer
          ? [
              order('promote', id, 'Promote', `Make ${isolated(member.name)} an officer, who can empty the bank?`),
              order('dismiss', id, 'Expel', `Expel ${isolated(member.name)}?`),
            ]
          : ''
      }
    </li>`;
  return html`<h3>The bank of <bdi>${name}</bdi></h3>
    <div id="bank">${stackList(stacksOf(bank))}</div>
    <form class="row" @submit=${useBank}>
      ${stackFields()}<button name="way" value="in">Put in</button
      ><button name="way" value="out" ?disabled=${!mayManage}>Take</button>
    </form>
    ${mayManage ? '' : html`<small>Only officers take from the bank.</small>`}
    <h3>${members.size} ${members.size === 1 ? 'member' : 'members'}</h3>
    <ul id="members">
      ${repeat(members, ([id]) => id, row)}
    </ul>`;
}
