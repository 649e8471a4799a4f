import { html } from 'lit-html';
import { classMap } from 'lit-html/directives/class-map.js';
import { repeat } from 'lit-html/directives/repeat.js';
import { problemWithLine } from '../../text.ts';
import { nameOr, submitted, type View } from './parts.ts';
import { sentence, type Line, type Ui } from './ui.ts';

/** While the chat is closed, a small screen shows only the lines that are this new. */
const FRESH_MS = 8000;

export function chatBox(ui: Ui): () => View {
  const { client } = ui;
  client.onEvent('said', ({ text }, from) => {
    const speaker = typeof from === 'number' ? client.entities.get(from) : undefined;
    ui.write('say', nameOr(speaker?.kind === 'player' ? speaker.name : ''), text);
  });
  client.onEvent('guildSaid', ({ name, text }) => ui.write('guild', name, text));

  // The field has no `maxlength`, which would cut what is pasted. What is not sent stays in it.
  const send = submitted(async ({ text, channel }, form) => {
    const field = form.querySelector('input')!;
    if (text.trim() === '') return field.blur();
    const problem = problemWithLine(text);
    if (problem) return ui.tell(sentence(problem), true);
    field.value = '';
    if (ui.panel !== 'Chat') field.blur();
    if (!(await ui.attempt(client.command(channel === 'say' ? 'say' : 'guildSay', { text })))) field.value ||= text;
  });
  const line = ({ channel, who, text, at }: Line): View =>
    html`<li class=${classMap({ [channel]: true, old: performance.now() > at + FRESH_MS })}>
      ${channel === 'guild' ? '[Guild] ' : ''}${who && html`<b><bdi>${who}</bdi>: </b>`}<bdi>${text}</bdi>
    </li>`;
  return () =>
    html`<section id="chat" class=${classMap({ card: true, open: ui.panel === 'Chat' })} aria-label="Chat">
      <div id="log" role="log" tabindex="-1">
        <ol>
          ${repeat(ui.log, (each) => each, line)}
        </ol>
      </div>
      <form class="row" @submit=${send}>
        <select name="channel" aria-label="To whom">
          <option value="say">Near</option>
          <option value="guild">Guild</option>
        </select>
        <input
          id="say"
          name="text"
          aria-label="Say"
          placeholder="Say something"
          autocomplete="off"
          enterkeyhint="send"
          dir="auto"
        />
      </form>
    </section>`;
}
