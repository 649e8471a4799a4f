export { t, type Field, type Id } from './fields.ts';
export { defineGame, type Game } from './game.ts';
export type { Ctx, Region, Rules } from './rules.ts';
export { defineSchema, type Schema } from './schema.ts';
export type { Input, Self, Space, Target, View, Watched } from './types.ts';
