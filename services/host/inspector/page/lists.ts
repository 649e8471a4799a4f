import type { LetterList, NameList } from '../../back-end/listings.ts';
import { act, mayAct } from './actions.ts';
import { button, byId, get, make, row } from './dom.ts';
import type { Dossier } from './dossier.ts';

const TYPING_MS = 250;
const RELIST_MS = 5000;

/** Sets up the search, and the lists that are read when they are opened. Returns what takes the world's keyed kinds. */
export function startLists(dossier: Dossier): (kinds: string[]) => void {
  const [search, stored] = [byId('search'), byId<HTMLDetailsElement>('stored')];
  const [chooser, filter] = [stored.querySelector('select')!, stored.querySelector('input')!];
  search.onsubmit = (event) => {
    event.preventDefault();
    void dossier.search(search.querySelector('input')!.value.trim());
  };

  async function listNames(): Promise<void> {
    const [kind, find] = [chooser.value, filter.value];
    const list = await get<NameList>('names', { kind, find }).catch((error: Error) => error);
    if (kind !== chooser.value || find !== filter.value) return;
    if (list instanceof Error) return byId('names').replaceChildren(`Not listed: ${list.message}.`);
    const open = (name: string): void =>
      void dossier.search(JSON.stringify(kind ? { kind, key: name } : { player: name }));
    const ending = !list.isWhole
      ? 'There may be more. Type more of the name, or find it by all of it.'
      : list.names.length === 0
        ? 'None.'
        : '';
    byId('names').replaceChildren(...list.names.map((name) => button(name, () => open(name))), make('div', ending));
  }
  let timer: ReturnType<typeof setTimeout>;
  stored.ontoggle = stored.oninput = () => {
    clearTimeout(timer);
    if (stored.open) timer = setTimeout(() => void listNames(), TYPING_MS);
  };
  const dead = byId<HTMLDetailsElement>('dead');
  dead.ontoggle = () => void (dead.open && listLetters());
  // Not under a pointer or the focus, which may be about to retry one.
  setInterval(() => void (dead.open && !byId('letters').matches(':hover, :focus-within') && listLetters()), RELIST_MS);

  return (kinds) => {
    const [players, ...others] = Array.from(chooser.options);
    if (others.map(({ value }) => value).join() !== kinds.join())
      chooser.replaceChildren(players, ...kinds.map((kind) => new Option(kind)));
  };
}

async function listLetters(): Promise<void> {
  const list = await get<LetterList>('dead-letters').catch((error: Error) => error);
  if (list instanceof Error) return byId('letters').replaceChildren(row([`Not listed: ${list.message}.`]));
  const rows = list.letters.map(({ number, time, name, payload, from, to, reason }) => {
    const what = `${name} ${JSON.stringify(payload)} from ${JSON.stringify(from)} to ${JSON.stringify(to)}`;
    const made = row([`#${number}`, time === null ? '' : new Date(time).toLocaleString(), `${what}: ${reason}`, '']);
    const retry = (): void => void act(`Retry ${what}?`, { action: 'retry', number }, 'Sent again.').then(listLetters);
    if (mayAct()) made.lastElementChild!.append(button('Retry…', retry));
    return made;
  });
  const older = list.count - rows.length;
  byId('letters').replaceChildren(
    ...rows,
    ...(older > 0 || rows.length === 0 ? [row([older > 0 ? `${older} older` : 'None.'])] : []),
  );
}
