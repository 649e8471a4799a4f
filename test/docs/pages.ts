import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const FENCE = /^( *)```(.*)\n([^]*?)^\1```$/gm;

export const PAGES = ['README.md', ...readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`)].filter((page) =>
  page.endsWith('.md'),
);

const textOf = (page: string): string => readFileSync(join(ROOT, page), 'utf8');
const proseOf = (page: string): string => textOf(page).replace(FENCE, '');

/**
 * A page's TypeScript blocks. A block's first line names its file; one that has no name can't be imported.
 * One with more on its fence line is an edit to a project, and is left to test/processes/tutorial.test.ts.
 */
export function blocksOf(page: string): { name: string; code: string }[] {
  return [...textOf(page).matchAll(FENCE)]
    .filter(([, , language]) => language === 'ts' || language === 'typescript')
    .map(([, , , code], i) => ({ name: /^ *\/\/ ([\w./-]+\.ts)\b/.exec(code)?.[1] ?? `block-${i + 1}.ts`, code }));
}

export function relativeLinksOf(page: string): string[] {
  const prose = proseOf(page).replace(/`[^`\n]*`/g, '');
  return [...prose.matchAll(/\]\(([^)\s]+)[^)]*\)|^\[[^\]]+\]: +(\S+)|\b(?:src|href)="([^"]+)"/gm)]
    .map(([, inline, reference, html]) => inline ?? reference ?? html)
    .filter((link) => !/^[a-z]+:/i.test(link));
}

/** As GitHub makes them. */
export function anchorsOf(page: string): string[] {
  const counts = new Map<string, number>();
  return [...proseOf(page).matchAll(/^#+ +(.*)$/gm)].map(([, heading]) => {
    const slug = heading
      .toLowerCase()
      .replace(/\]\([^)]*\)|[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-');
    const count = counts.get(slug) ?? 0;
    counts.set(slug, count + 1);
    return count === 0 ? slug : `${slug}-${count}`;
  });
}
