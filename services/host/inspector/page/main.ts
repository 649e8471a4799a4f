import type { WorldSurvey, ZoneSurvey } from '../../../../lib/cluster/survey.ts';
import { offerActions } from './actions.ts';
import { byId, get, make, row } from './dom.ts';
import { Dossier } from './dossier.ts';
import { startLists } from './lists.ts';
import { drawMap, kindColour, zoneColour } from './map.ts';

const REFRESH_MS = 250;
/** Counting a large world's entities costs its zones more, so that is asked for less often. */
const DENSITY_REFRESH_MS = 1000;
const RATE_WINDOW_MS = 3000;

const canvas = document.querySelector('canvas')!;
/** Recent handoff totals, by zone. */
const totals = new Map<string, { at: number; handoffs: number }[]>();
let survey: WorldSurvey | undefined;
/** Where the map was clicked, until an answer says what is there. */
let click: { x: number; y: number } | undefined;
let answeredAt: Date | undefined;
const dossier = new Dossier();
const offerKinds = startLists(dossier);
/** The space or instance that the map shows. */
let site = 0;
const chooser = byId<HTMLSelectElement>('site');
const filter = byId<HTMLInputElement>('filter');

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
  byId('spaces').hidden = options.length === 1 && filter.value === '';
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
    `${width} × ${height}. The whole world has ${world.zones.reduce((sum, zone) => sum + zone.entities, 0)} entities`;
  byId('kinds').replaceChildren(
    ...world.kinds.map((kind, index) => make('span', `● ${kind}`, kindColour(world, index))),
  );
  byId('zones').replaceChildren(
    ...world.zones.map(({ id, entities, instances, load, survey: own }) => {
      const [regions, handoffs] = own ? [`${own.regions.length}`, handoffRate(own).toFixed(1)] : ['no answer', ''];
      return row(
        [id, regions, `${instances}`, `${entities}`, handoffs, `${Math.round(load * 100)}%`],
        zoneColour(id, 75),
      );
    }),
  );
}

async function refresh(): Promise<void> {
  const [clicked, shown, { question }] = [click, site, dossier];
  const answer = await get<WorldSurvey>('world', { site, find: filter.value.trim(), ...(clicked ?? question) });
  [answeredAt, byId('stale').textContent] = [new Date(), ''];
  document.body.classList.remove('stale');
  if (site !== shown || click !== clicked || dossier.question !== question) return;
  survey = answer;
  const chosen = survey.zones.find((zone) => zone.survey?.entity)?.survey?.entity;
  if (clicked && chosen) dossier.follow(chosen.fields.id as number);
  click = undefined;
  show(survey, chosen);
  dossier.showLive(survey, chosen);
  offerKinds(survey.keyedKinds);
  offerActions(survey.messages, dossier);
  // The map follows it to another space.
  if (chosen) site = chosen.space.id;
}

function markStale({ message }: Error): void {
  const age = answeredAt ? ` This picture is of ${answeredAt.toLocaleTimeString()}.` : '';
  byId('stale').textContent = `Not live: ${message}.${age}`;
  document.body.classList.add('stale');
}

chooser.onchange = () => {
  site = Number(chooser.value);
  dossier.clear();
};

canvas.onclick = ({ offsetX, offsetY }) => {
  if (!survey) return;
  const { width, height } = survey.world;
  click = { x: (offsetX / canvas.clientWidth) * width, y: (offsetY / canvas.clientHeight) * height };
};

for (;;) {
  if (!document.hidden) await refresh().catch(markStale);
  const dense = survey?.zones.some((zone) => zone.survey?.regions.some((region) => region.density));
  await new Promise((resolve) => setTimeout(resolve, dense ? DENSITY_REFRESH_MS : REFRESH_MS));
}
