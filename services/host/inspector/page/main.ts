import type { WorldSurvey, ZoneSurvey } from '../../../../lib/cluster/survey.ts';
import { drawMap, kindColour, zoneColour } from './map.ts';

const REFRESH_MS = 250;
/** Counting a large world's entities costs its zones more, so that is asked for less often. */
const DENSITY_REFRESH_MS = 1000;
const RATE_WINDOW_MS = 3000;

const canvas = document.querySelector('canvas')!;
const byId = (id: string): HTMLElement => document.getElementById(id)!;
/** Recent handoff totals, by zone. */
const totals = new Map<string, { at: number; handoffs: number }[]>();
let survey: WorldSurvey | undefined;
let question = '';
/** The space or instance that the map shows. */
let site = 0;
const chooser = document.querySelector('select')!;

/** Everything from the world goes in as text, never as markup. */
function make(tag: string, text: string, colour = ''): HTMLElement {
  const made = document.createElement(tag);
  made.textContent = text;
  made.style.color = colour;
  return made;
}

function row(cells: string[], colour = ''): HTMLElement {
  const made = make('tr', '', colour);
  made.append(...cells.map((cell) => make('td', cell)));
  return made;
}

function handoffRate({ zoneId, regions }: ZoneSurvey): number {
  const latest = { at: performance.now(), handoffs: regions.reduce((sum, region) => sum + region.handoffs, 0) };
  const kept = (totals.get(zoneId) ?? []).filter(
    ({ at, handoffs }) => at > latest.at - RATE_WINDOW_MS && handoffs <= latest.handoffs,
  );
  totals.set(zoneId, [...kept, latest]);
  return kept.length === 0 ? 0 : (1000 * (latest.handoffs - kept[0].handoffs)) / (latest.at - kept[0].at);
}

function listSpaces({ spaces, zones }: WorldSurvey): void {
  const instances = zones.flatMap((zone) => zone.survey?.instances ?? []).sort((a, b) => a.id - b.id);
  const options = [
    ...spaces.map(({ id, name }) => new Option(name, `${id}`)),
    ...instances.map(
      ({ id, name, key, avatars }) => new Option(`${name} ${JSON.stringify(key)}, avatars: ${avatars}`, `${id}`),
    ),
  ];
  if (!options.some(({ value }) => value === `${site}`))
    options.push(new Option('an instance that is no longer open', `${site}`));
  byId('spaces').hidden = options.length === 1;
  // Replacing them would shut the list under the pointer.
  const textOf = (list: Iterable<HTMLOptionElement>): string =>
    Array.from(list, ({ value, text }) => value + text).join();
  if (textOf(options) !== textOf(chooser.options)) chooser.replaceChildren(...options);
  chooser.value = `${site}`;
}

function show(world: WorldSurvey, chosen: ZoneSurvey['entity']): void {
  listSpaces(world);
  const { width, height } = world.world;
  drawMap(canvas, world, chosen?.space.id === site ? chosen : undefined);
  byId('state').textContent =
    `${width} × ${height}, ${world.zones.reduce((sum, zone) => sum + zone.entities, 0)} entities`;
  byId('kinds').replaceChildren(
    ...world.kinds.map((kind, index) => make('span', `● ${kind}`, kindColour(world, index))),
  );
  byId('zones').replaceChildren(
    ...world.zones.map(({ id, entities, instances, load, survey: own }, index) => {
      const [regions, handoffs] = own ? [`${own.regions.length}`, handoffRate(own).toFixed(1)] : ['no answer', ''];
      return row(
        [id, regions, `${instances}`, `${entities}`, handoffs, `${Math.round(load * 100)}%`],
        zoneColour(index, 75),
      );
    }),
  );
  // One that is between two regions, or gone, keeps the fields that it was last seen with.
  if (!chosen) return void (question && (byId('chosen').textContent = 'Not in any region now'));
  const { id, name, key } = chosen.space;
  const where =
    key === null ? `region ${chosen.region}${id === 0 ? '' : ` of ${name}`}` : `${name} ${JSON.stringify(key)}`;
  byId('chosen').textContent = `A ${chosen.fields.kind as string} in ${where}`;
  const fields = Object.entries({ ...(chosen.player && { '(player)': chosen.player }), ...chosen.fields });
  byId('fields').replaceChildren(...fields.map(([name, value]) => row([name, JSON.stringify(value)])));
}

async function refresh(): Promise<void> {
  const [asked, shown] = [question, site];
  const response = await fetch(`world?site=${shown}&${asked}`);
  if (!response.ok) throw new Error(await response.text());
  const answer = (await response.json()) as WorldSurvey;
  if (site !== shown) return;
  survey = answer;
  const chosen = survey.zones.find((zone) => zone.survey?.entity)?.survey?.entity;
  if (chosen && question === asked) question = `entity=${chosen.fields.id as number}`;
  show(survey, chosen);
  // The map follows it to another space.
  if (chosen && question.startsWith('entity=')) site = chosen.space.id;
}

chooser.onchange = () => {
  [site, question] = [Number(chooser.value), ''];
  byId('chosen').textContent = 'Click the map to read an entity';
  byId('fields').replaceChildren();
};

canvas.onclick = ({ offsetX, offsetY }) => {
  if (!survey) return;
  const { width, height } = survey.world;
  question = `x=${(offsetX / canvas.clientWidth) * width}&y=${(offsetY / canvas.clientHeight) * height}`;
};

for (;;) {
  if (!document.hidden)
    await refresh().catch((error: Error) => (byId('state').textContent = `No answer: ${error.message}`));
  const dense = survey?.zones.some((zone) => zone.survey?.regions.some((region) => region.density));
  await new Promise((resolve) => setTimeout(resolve, dense ? DENSITY_REFRESH_MS : REFRESH_MS));
}
