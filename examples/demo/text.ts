// What players may write. The page checks it to be helpful, and the rules because a client can send anything.

/** In characters. The schema allows four bytes for each, so that every script gets as many. */
export const NAME_LENGTH = 20;
export const LINE_LENGTH = 200;

export function tidy(name: string): string {
  return name.normalize('NFKC').replace(/\s+/g, ' ').trim();
}

/** Keys are compared exactly, so names that should count as one are folded first. */
export function fold(name: string): string {
  return tidy(name.replace(/\p{Default_Ignorable_Code_Point}/gu, ''))
    .toUpperCase()
    .toLowerCase();
}

export function problemWithName(name: string): string | undefined {
  if (!/^[\p{L}\p{N}]/u.test(fold(name))) return 'a name must start with a letter or a digit';
  if (/[^\p{L}\p{M}\p{N}\p{Join_Control} '’._-]/u.test(tidy(name)))
    return "a name may have only letters, digits, spaces and ' . _ -";
  return excess(tidy(name), NAME_LENGTH);
}

export function problemWithLine(text: string): string | undefined {
  return text.trim() === '' ? 'there is nothing to say' : excess(text, LINE_LENGTH);
}

function excess(text: string, most: number): string | undefined {
  const { length } = [...text];
  return length > most ? `that has ${length} characters, and the most is ${most}` : undefined;
}
