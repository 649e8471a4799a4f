import { html } from 'lit-html';
import type { ShardlessError } from 'shardless/client';
import { problemWithName, tidy } from '../../text.ts';
import { characters, remember } from '../characters.ts';
import { button, isolated, modal, submitted, type View } from './parts.ts';
import { explain, sentence, type Ui } from './ui.ts';

/** Asks for a name for as long as the avatar has none. `?name=` in the address gives the first answer. */
export function nameDialog(ui: Ui): () => View {
  const { client } = ui;
  const wish = new URLSearchParams(location.search).get('name') ?? '';
  let problem = '';
  let isAsking = false;
  const choose = async (name: string): Promise<void> => {
    const refusal = problemWithName(name);
    problem = refusal ? sentence(refusal) : '';
    if (refusal || isAsking) return;
    isAsking = true;
    await client
      .command('chooseName', { name: tidy(name) })
      .catch((error: ShardlessError) => (problem = explain(error)));
    isAsking = false;
  };
  if (wish !== '' && client.self.name === '') void choose(wish);

  let remembered: string | undefined;
  return () => {
    if (remembered !== client.self.name) remember((remembered = client.self.name));
    if (client.self.name !== '' || client.status === 'closed') return '';
    const content = html`<h1>Wolfwood</h1>
      <form @submit=${submitted(({ name }) => choose(name))}>
        <label for="wish">Choose a name that nobody else has.</label>
        <div class="row">
          <input id="wish" name="name" value=${wish} autocomplete="off" dir="auto" required autofocus />
          <button ?disabled=${isAsking}>Play</button>
        </div>
      </form>
      <p class="problem" role="alert">${problem}</p>
      <div class="row wrap">${characters().map(({ name, play }) => button(`Go on as ${isolated(name)}`, play))}</div>`;
    return modal('naming', 'Choose a name', content);
  };
}
