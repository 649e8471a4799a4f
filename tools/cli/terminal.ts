/** What a terminal would act on, or would let change the order of a line. */
const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

/** Text on one line, with each such character spelt as JSON would. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

export function printableLines(text: string): string {
  return text.split('\n').map(printable).join('\n');
}

/** A map is written as a list of pairs. */
export function jsonOf(value: unknown, indent?: number): string {
  return printableLines(JSON.stringify(value, (_, each: unknown) => (each instanceof Map ? [...each] : each), indent));
}

/** Lines up the columns of some rows. A cell that is no string is written as JSON. */
export function table(rows: readonly (readonly unknown[])[]): string {
  const texts = rows.map((row) =>
    row.map((cell) => (typeof cell === 'string' ? printable(cell) : jsonOf(cell ?? null))),
  );
  const widths: number[] = [];
  for (const row of texts)
    row.forEach(({ length }, column) => (widths[column] = Math.max(widths[column] ?? 0, length)));
  return texts
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(Math.min(widths[column], WIDEST)))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}

/** One long cell must not push every other row's apart. */
const WIDEST = 60;
