import { readFileSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

export interface Edit {
  file: string;
  /** The start of the line that it follows. Without one, it goes at the end, or is the whole file. */
  after?: string;
  isWhole: boolean;
  code: string;
}

/** The tutorial's TypeScript blocks, whose fence lines say where they go. */
export function tutorialEdits(): Edit[] {
  const text = readFileSync(new URL('../../docs/tutorial.md', import.meta.url), 'utf8');
  return [...text.matchAll(/^```ts(.*)\n([^]*?)^```$/gm)].map(([, where, code]) => {
    const match = /^ (\S+), (?:after "(.+)"|at the end|(all of it))$/.exec(where);
    if (!match) throw new Error(`A block of the tutorial does not say where it goes:\n${code}`);
    return { file: match[1], after: match[2], isWhole: match[3] !== undefined, code };
  });
}

export async function applyEdit(project: string, { file, after, isWhole, code }: Edit): Promise<void> {
  if (isWhole) return writeFile(join(project, file), code);
  const lines = (await readFile(join(project, file), 'utf8')).split(/(?<=\n)/);
  const places = after ? lines.flatMap((line, i) => (line.trim().startsWith(after) ? [i + 1] : [])) : [lines.length];
  if (places.length !== 1) throw new Error(`${places.length} lines of ${file} start with ${after}`);
  lines.splice(places[0], 0, code);
  await writeFile(join(project, file), lines.join(''));
}
