import type { ShardlessError } from 'shardless/client';
import { element, show, type Entity, type Game } from './page.ts';
import { colourOf } from './sprites.ts';

const GIFT = 5;
const GIVE_RANGE = 8;
const LOG_LINES = 7;

/** Health, gold, gifts and chat. */
export function runHud(client: Game) {
  const give = element<HTMLButtonElement>('give');
  const complain = (error: ShardlessError) => log('', error.reason);
  client.on('snapshot', () => {
    const friend = nearestPlayer(client);
    show('name', client.self.name);
    show('gold', `${client.self.gold}`);
    show('give', friend ? `Give ${friend.name} ${GIFT}` : `Give ${GIFT}`);
    element<HTMLMeterElement>('hp').value = client.self.hp;
    give.disabled = !friend;
  });
  give.onclick = () => {
    give.blur();
    client.command('give', { to: nearestPlayer(client)?.id ?? null, amount: GIFT }).catch(complain);
  };

  const say = element<HTMLInputElement>('say');
  element('chat').onsubmit = (event) => {
    event.preventDefault();
    if (say.value.trim()) client.command('say', { text: say.value }).catch(complain);
    say.value = '';
    say.blur();
  };
  client.onEvent('said', ({ text }, from) => {
    const speaker = client.entities.get(from);
    if (speaker?.kind === 'player') log(`${speaker.name}: `, text, colourOf(speaker, 75));
  });
}

function nearestPlayer({ self, entities }: Game) {
  const distance = (other: Entity) => Math.hypot(other.x - self.x, other.y - self.y);
  return [...entities.values()]
    .filter((other) => other.kind === 'player')
    .filter((other) => other.id !== self.id && distance(other) < GIVE_RANGE)
    .sort((a, b) => distance(a) - distance(b))
    .at(0);
}

function log(who: string, text: string, colour = '') {
  const line = document.createElement('li');
  const name = document.createElement('b');
  name.textContent = who;
  name.style.color = colour;
  line.append(name, text);
  element('log').append(line);
  if (element('log').children.length > LOG_LINES) element('log').firstElementChild!.remove();
}
