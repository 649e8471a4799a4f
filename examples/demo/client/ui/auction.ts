import { html } from 'lit-html';
import { repeat } from 'lit-html/directives/repeat.js';
import { CATALOGUE, ITEMS, type Item } from '../../goods.ts';
import { HOUSE, MOST } from '../../schema.ts';
import { button, numberField, submitted, wareField, type View } from './parts.ts';
import type { Ui } from './ui.ts';

/** Of each item, beside the player's own. */
const SHOWN = 8;

export function auctionPanel(ui: Ui): () => View {
  const { client } = ui;
  // The lots are sent only while the panel is open. A watch ends with its session, so it is asked for again after a gap.
  let isBrowsing = false;
  client.on('status', () => (isBrowsing = false));
  client.on('snapshot', () => {
    if (isBrowsing === (ui.panel === 'Auction')) return;
    isBrowsing = !isBrowsing;
    void ui.attempt(client.command('browse', { isOpen: isBrowsing }));
  });

  const sell = submitted((values) => {
    const [item, price] = [values.ware as Item, Number(values.price)];
    const { one, worth } = CATALOGUE[item];
    ui.confirm(`Sell a ${one} for ${price} gold? One usually goes for ${worth}.`, 'Sell', () =>
      ui.attempt(client.command('sell', { item, price }), `Your ${one} is on sale for ${price} gold.`),
    );
  });
  return () => {
    const house = client.watched.get(HOUSE);
    const all = [...(house?.lots ?? [])].map(([lot, rest]) => ({
      lot,
      isOwn: rest.seller === client.self.id,
      ...rest,
    }));
    const lots = ITEMS.flatMap((item) =>
      all
        .filter((each) => each.item === item)
        .sort((a, b) => a.price - b.price)
        .filter(({ isOwn }, rank) => isOwn || rank < SHOWN),
    );
    const row = ({ lot, item, price, name, isOwn }: (typeof lots)[number]): View => {
      const buy = (): void =>
        ui.confirm(`Buy a ${CATALOGUE[item].one} for ${price} gold?`, 'Buy', () =>
          ui.attempt(client.command('buy', { lot, price })),
        );
      return html`<li class="row">
        <span class="ware ${item}"
          >${CATALOGUE[item].one} <small><bdi>${name}</bdi></small></span
        ><b>${price}</b>
        ${isOwn ? button('Take back', () => ui.attempt(client.command('unlist', { lot }))) : button('Buy', buy, price <= client.self.gold)}
      </li>`;
    };
    return html`<form class="row" @submit=${sell}>
        ${wareField(ITEMS)} for ${numberField('price', 'Price', 8, MOST.price)}<button>Sell</button>
      </form>
      <small
        >${!house ? 'Loading…' : `${all.length} on sale, cheapest first. What is not sold in ten minutes comes back.`}</small
      >
      <ul id="lots">
        ${repeat(lots, ({ lot }) => lot, row)}
      </ul>`;
  };
}
