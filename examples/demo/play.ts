import type { Client, ClientEntity } from 'shardless/client';
import type { Demo } from './schema.ts';

// The types of a connection, which the page and the bots share.

export type Game = Client<Demo>;
export type Entity = ClientEntity<Demo>;
export type Of<Kind extends Entity['kind']> = Extract<Entity, { kind: Kind }>;

export function othersOf({ entities, self }: Game): Of<'player'>[] {
  return [...entities.values()].filter(
    (other): other is Of<'player'> => other.kind === 'player' && other.id !== self.id,
  );
}

/** A mate's health and whereabouts, at any distance. Undefined while they are logged out. */
export function mateOf(client: Game, id: number | null): { hp: number; inCrypt: boolean } | undefined {
  const mate = id === client.self.id ? client.self : client.watched.get(id as Entity['id']);
  return mate?.kind === 'player' ? mate : undefined;
}
