const PATIENCE_MS = 5000;

export const byId = <Element extends HTMLElement>(id: string): Element => document.getElementById(id) as Element;

/** Everything from the world goes in as text, never as markup. */
export function make(tag: string, text: string, colour = ''): HTMLElement {
  const made = document.createElement(tag);
  made.textContent = text;
  made.style.color = colour;
  return made;
}

export function row(cells: string[], colour = ''): HTMLElement {
  const made = make('tr', '', colour);
  made.append(...cells.map((cell) => make('td', cell)));
  return made;
}

export function button(text: string, onclick: () => void): HTMLElement {
  return Object.assign(make('button', text), { onclick });
}

/** Leaves it alone if nothing has changed, so that text in it can be selected. */
export function fill(id: string, children: HTMLElement[]): void {
  const text = children.map((child) => child.textContent).join('');
  if (byId(id).textContent !== text) byId(id).replaceChildren(...children);
}

export function say(text: string): void {
  byId('note').textContent = text;
  if (text) byId('note').scrollIntoView({ block: 'nearest' });
}

/** A failure has a `status` if the zone has answered. */
export async function get<Answer>(path: string, query: object = {}, options: RequestInit = {}): Promise<Answer> {
  const url = `${path}?${new URLSearchParams(query as Record<string, string>)}`;
  let [status, text] = [0, 'the zone does not answer'];
  try {
    const response = await fetch(url, { ...options, signal: AbortSignal.timeout(PATIENCE_MS) });
    [status, text] = [response.status, await response.text()];
  } catch {
    // The browser's own words name no cause.
  }
  if (status !== 200) throw Object.assign(new Error(text), { status });
  return JSON.parse(text) as Answer;
}
