import type { Client, ClientEntity } from 'shardless/client';
import type { Demo } from '../schema.ts';

export type Game = Client<Demo>;
export type Entity = ClientEntity<Demo>;

export function element<E extends HTMLElement = HTMLElement>(id: string): E {
  return document.getElementById(id) as E;
}

/** Always as text, never as markup: names and chat come from other players. */
export function show(id: string, text: string) {
  element(id).textContent = text;
}

export function notify(text: string) {
  show('notice', text);
  element('notice').hidden = text === '';
}
