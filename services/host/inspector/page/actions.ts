import { byId, get, say } from './dom.ts';
import type { Dossier } from './dossier.ts';

const form = byId<HTMLFormElement>('send');
const [chooser, payload] = [form.querySelector('select')!, form.querySelector('textarea')!];
let offered = '';
/** A message whose outcome was lost keeps its key, so that sending it again can't double it. */
let unsure: { message: string; key: string } | undefined;

export const mayAct = (): boolean => !form.hidden;

/** False if it is not known whether it was done. */
export async function act(question: string, action: object, success: string): Promise<boolean | undefined> {
  if (!confirm(question)) return undefined;
  const request = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(action) };
  try {
    say((await get<{ done: boolean }>('act', {}, request)).done ? success : 'That had been sent already.');
    return true;
  } catch (error) {
    const { status, message } = error as Error & { status: number };
    const isRefused = status >= 400 && status < 500;
    say(isRefused ? `Not done: ${message}` : `It may have been done: ${message}. It is safe to repeat it unchanged.`);
    return isRefused;
  }
}

export function offerActions(messages: Record<string, unknown> | undefined, dossier: Dossier): void {
  form.hidden = !messages;
  if (!messages || offered === JSON.stringify(messages)) return;
  offered = JSON.stringify(messages);
  chooser.replaceChildren(...Object.keys(messages).map((name) => new Option(name)));
  const start = (): string => (payload.value = JSON.stringify(messages[chooser.value] ?? {}));
  chooser.onchange = start;
  start();

  const send = async (): Promise<void> => {
    const parts = { target: dossier.text, name: chooser.value, payload: payload.value };
    const [message, before] = [JSON.stringify(parts), unsure];
    const key =
      before?.message === message ? before.key : `inspector ${crypto.getRandomValues(new Uint32Array(4)).join('-')}`;
    unsure = { message, key };
    const isKnown = await act(
      `Send ${parts.name} ${parts.payload} to ${parts.target}?`,
      { action: 'send', ...parts, key },
      'Sent.',
    );
    if (isKnown !== false) unsure = isKnown ? undefined : before;
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    void send();
  };
}
