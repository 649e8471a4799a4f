import { html } from 'lit-html';
import { CATALOGUE, describe, goodsOf, type Stack } from '../../goods.ts';
import type { View } from './parts.ts';
import type { Ui } from './ui.ts';

export function bagPanel({ client }: Ui): () => View {
  const row = (stack: Stack): View =>
    html`<li>
      <b class="ware ${stack.ware}">${describe(stack)}</b><br /><small>${CATALOGUE[stack.ware].about}</small>
    </li>`;
  return () =>
    html`<ul id="bag">
      ${goodsOf(client.self).map(row)}
    </ul>`;
}

export function stackList(stacks: readonly Stack[]): View {
  if (stacks.length === 0) return html`<small>Nothing</small>`;
  return html`<ul class="stacks">
    ${stacks.map((stack) => html`<li class="ware ${stack.ware}">${describe(stack)}</li>`)}
  </ul>`;
}
