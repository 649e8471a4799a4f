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

function show(world: WorldSurvey, chosen: ZoneSurvey['entity']): void {
  const { width, height } = world.world;
  drawMap(canvas, world, chosen);
  byId('state').textContent =
    `${width} × ${height}, ${world.zones.reduce((sum, zone) => sum + zone.entities, 0)} entities`;
  byId('kinds').replaceChildren(
    ...world.kinds.map((kind, index) => make('span', `● ${kind}`, kindColour(world, index))),
  );
  byId('zones').replaceChildren(
    ...world.zones.map(({ id, entities, load, survey: own }, index) => {
      const [regions, handoffs] = own ? [`${own.regions.length}`, handoffRate(own).toFixed(1)] : ['no answer', ''];
      return row([id, regions, `${entities}`, handoffs, `${Math.round(load * 100)}%`], zoneColour(index, 75));
    }),
  );
  // One that is between two regions, or gone, keeps the fields that it was last seen with.
  if (!chosen) return void (question && (byId('chosen').textContent = 'Not in any region now'));
  byId('chosen').textContent = `A ${chosen.fields.kind as string} in region ${chosen.region}`;
  const fields = Object.entries({ ...(chosen.player && { '(player)': chosen.player }), ...chosen.fields });
  byId('fields').replaceChildren(...fields.map(([name, value]) => row([name, JSON.stringify(value)])));
}

async function refresh(): Promise<void> {
  const asked = question;
  const response = await fetch(`world?${asked}`);
  if (!response.ok) throw new Error(await response.text());
  survey = (await response.json()) as WorldSurvey;
  const chosen = survey.zones.find((zone) => zone.survey?.entity)?.survey?.entity;
  if (chosen && question === asked) question = `entity=${chosen.fields.id as number}`;
  show(survey, chosen);
}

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
