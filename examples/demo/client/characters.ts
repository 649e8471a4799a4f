// A guest's secret is their character. A tab keeps its own, so a reload gets the same one and a second tab another. The
// browser remembers each that has a name, since nobody else can ever have that name.

const PREFIX = 'wolfwood ';

export function guestSecret(): string {
  return (sessionStorage.guest ??= crypto.getRandomValues(new Uint32Array(8)).join('-'));
}

/** With no name, as in a world that has started afresh, this tab's character is forgotten. */
export function remember(name: string): void {
  if (name === '') localStorage.removeItem(PREFIX + guestSecret());
  else localStorage.setItem(PREFIX + guestSecret(), name);
}

export function characters(): { name: string; play(): void }[] {
  return Object.keys(localStorage)
    .filter((key) => key.startsWith(PREFIX))
    .sort()
    .map((key) => ({
      name: localStorage[key],
      play() {
        sessionStorage.guest = key.slice(PREFIX.length);
        location.reload();
      },
    }));
}
