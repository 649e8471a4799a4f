import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { blocksOf, ROOT } from './pages.ts';

export const recipes = blocksOf('docs/recipes.md');

/** A recipe's module, as it is printed. */
export async function loadRecipe(name: string) {
  // Inside the package, so that the recipe is an ES module.
  mkdirSync(join(ROOT, '.cache'), { recursive: true });
  const folder = mkdtempSync(join(ROOT, '.cache', 'recipe-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, name), recipes.find((recipe) => recipe.name === name)!.code);
  return import(join(folder, name));
}
