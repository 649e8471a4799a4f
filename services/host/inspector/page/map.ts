import type { RegionSurvey, WorldSurvey, ZoneSurvey } from '../../../../lib/cluster/survey.ts';

const PIXELS = 1400;

/** By zone, for as long as the page is open, so that no zone's death changes another's colour. */
const hues = new Map<string, number>();

export function zoneColour(zone: string, lightness: number): string {
  // Golden-angle steps keep any number of hues apart.
  if (!hues.has(zone)) hues.set(zone, (210 + hues.size * 137.5) % 360);
  return `hsl(${hues.get(zone)} 45% ${lightness}%)`;
}

export function kindColour({ kinds, avatar }: WorldSurvey, index: number): string {
  return kinds[index] === avatar ? '#ffffff' : `hsl(${(230 + index * 137.5) % 360} 90% 68%)`;
}

export function drawMap(canvas: HTMLCanvasElement, survey: WorldSurvey, chosen: ZoneSurvey['entity']): void {
  const {
    width,
    height,
    regions: [columns, rows],
  } = survey.world;
  const scale = PIXELS / Math.max(width, height);
  Object.assign(canvas, { width: width * scale, height: height * scale });
  const pen = canvas.getContext('2d')!;
  const [across, down] = [canvas.width / columns, canvas.height / rows];
  const regions = survey.zones.flatMap(({ id, survey: own }) => (own?.regions ?? []).map((region) => ({ region, id })));
  const densest = regions.reduce((most, { region }) => Math.max(most, ...(region.density ?? [])), 1);

  for (const { region, id } of regions) {
    const [left, top] = [(region.index % columns) * across, Math.floor(region.index / columns) * down];
    pen.fillStyle = zoneColour(id, 22);
    pen.fillRect(left + 1, top + 1, across - 2, down - 2);
    drawDensity(pen, region, [left, top, across, down], densest);
    pen.fillStyle = zoneColour(id, 75);
    pen.font = '22px system-ui';
    if (across > 160) pen.fillText(`#${region.index}: ${region.entities}`, left + 10, top + 28);
  }
  // After every region, because an entity can stand a little outside its own.
  for (const [kind, x, y] of regions.flatMap(({ region }) => region.points ?? [])) {
    pen.fillStyle = kindColour(survey, kind);
    pen.beginPath();
    pen.arc(x * scale, y * scale, survey.kinds[kind] === survey.avatar ? 6 : 4, 0, 2 * Math.PI);
    pen.fill();
  }
  if (!chosen) return;
  Object.assign(pen, { strokeStyle: '#ffd75e', lineWidth: 4 });
  pen.beginPath();
  pen.arc((chosen.fields.x as number) * scale, (chosen.fields.y as number) * scale, 16, 0, 2 * Math.PI);
  pen.stroke();
}

function drawDensity(
  pen: CanvasRenderingContext2D,
  { density = [] }: RegionSurvey,
  box: number[],
  densest: number,
): void {
  const [left, top, across, down] = box;
  const side = Math.sqrt(density.length);
  density.forEach((count, cell) => {
    pen.fillStyle = `rgb(255 240 200 / ${(0.7 * count) / densest})`;
    pen.fillRect(
      left + ((cell % side) * across) / side,
      top + (Math.floor(cell / side) * down) / side,
      across / side,
      down / side,
    );
  });
}
