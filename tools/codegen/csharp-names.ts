const KEYWORDS = new Set(
  `abstract as base bool break byte case catch char checked class const continue decimal default delegate do double else
  enum event explicit extern false finally fixed float for foreach goto if implicit in int interface internal is lock long
  namespace new null object operator out override params private protected public readonly ref return sbyte sealed short
  sizeof stackalloc static string struct switch this throw true try typeof uint ulong unchecked unsafe ushort using
  virtual void volatile while`.split(/\s+/),
);

/** Every class has these. */
const INHERITED = ['Equals', 'Finalize', 'GetHashCode', 'GetType', 'MemberwiseClone', 'ReferenceEquals', 'ToString'];

/** An identifier has no character from beyond the first plane. */
const SEPARATORS = /(?:[^\p{L}\p{Nd}]|[\u{10000}-\u{10ffff}])+/u;

export function pascalCase(text: string): string {
  const name = text
    .split(SEPARATORS)
    .map((word) => word.replace(/^./u, (first) => [...first.toUpperCase()][0]))
    .join('');
  return name === '' ? 'Unnamed' : name.replace(/^\p{Nd}/u, '_$&');
}

/** Hands out the identifiers of one scope. One that is taken gets a number. */
export class Names {
  private readonly taken: Set<string>;

  constructor(reserved: readonly string[] = []) {
    this.taken = new Set([...INHERITED, ...reserved]);
  }

  member(text: string, suffix = ''): string {
    return this.claim(pascalCase(text) + suffix);
  }

  parameter(text: string): string {
    const name = this.claim(pascalCase(text).replace(/^./u, (first) => [...first.toLowerCase()][0]));
    return KEYWORDS.has(name) ? `@${name}` : name;
  }

  private claim(wanted: string): string {
    let name = wanted;
    for (let number = 2; this.taken.has(name); number++) name = `${wanted}_${number}`;
    this.taken.add(name);
    return name;
  }
}

/** The SDK's own is none, since a game's types could collide with those there. */
export function isNamespace(text: string): boolean {
  const isName = (part: string): boolean => /^(?!__)[A-Za-z_]\w*$/.test(part) && !KEYWORDS.has(part);
  return text !== 'Shardless' && text.split('.').every(isName);
}

/** In ASCII alone, so that neither an editor's encoding nor a line separator can harm it. */
export function literal(text: string): string {
  return JSON.stringify(text).replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}
