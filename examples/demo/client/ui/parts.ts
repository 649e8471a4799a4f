// lit-html puts every value in as text, never as markup: names and chat come from other players.
import { html, type TemplateResult } from 'lit-html';
import { ref } from 'lit-html/directives/ref.js';
import { CATALOGUE, WARES, type Stack, type Ware } from '../../goods.ts';

export type View = TemplateResult | '';

export function button(label: string, onClick: () => unknown, isEnabled = true): View {
  return html`<button type="button" ?disabled=${!isEnabled} @click=${() => void onClick()}>${label}</button>`;
}

/** A name that is written right to left must not turn its sentence round. */
export function isolated(name: string): string {
  return `\u2068${nameOr(name)}\u2069`;
}

export function nameOr(name: string): string {
  return name || 'A stranger';
}

export function healthBar(hp: number, most: number, label: string): View {
  return html`<meter
    aria-label=${label}
    max=${most}
    low=${0.3 * most}
    high=${0.6 * most}
    optimum=${most}
    .value=${hp}
  ></meter>`;
}

/** A listener for a form. It gets the form's values, and the value of the button that was pressed. */
export function submitted(act: (values: Record<string, string>, form: HTMLFormElement) => unknown) {
  return (event: SubmitEvent): void => {
    event.preventDefault();
    const form = event.target as HTMLFormElement;
    void act(Object.fromEntries(new FormData(form, event.submitter)) as Record<string, string>, form);
  };
}

export function numberField(name: string, label: string, value: number, most: number): View {
  return html`<input
    name=${name}
    aria-label=${label}
    title=${label}
    type="number"
    min="1"
    max=${most}
    value=${value}
    required
  />`;
}

export function wareField(wares: readonly Ware[]): View {
  return html`<select name="ware" aria-label="What">
    ${wares.map((ware) => html`<option value=${ware}>${CATALOGUE[ware].one}</option>`)}
  </select>`;
}

export function stackFields(): View {
  return html`${numberField('count', 'How many', 1, 1e12)}${wareField(WARES)}`;
}

export function stackOf({ ware, count }: Record<string, string>): Stack {
  return { ware: ware as Ware, count: Number(count) };
}

const showModal = (dialog?: Element): void => {
  if (dialog) queueMicrotask(() => dialog.isConnected && (dialog as HTMLDialogElement).showModal());
};

/** Without `onCancel`, Escape does not close it. */
export function modal(id: string, label: string, content: View, onCancel?: () => void): View {
  const closed = ({ target }: Event): void => (onCancel ? onCancel() : showModal(target as Element));
  return html`<dialog id=${id} class="card" aria-label=${label} ${ref(showModal)} @close=${closed}>${content}</dialog>`;
}
