import { Decoder, Encoder, schema, StateView, t } from '@colyseus/schema';
import { checkView, type Seen } from './check.ts';
import { Neighbourhood } from './neighbourhood.ts';
import { SAMPLED_CLIENTS, WARM_UP_TICKS, type Measured } from './shardless.ts';
import { headingByte, PRECISION, STATES, Trace, type Walker, type Workload } from './workloads.ts';

/** A hand-written track's velocity is in this many parts of the precision a tick. */
const VELOCITY_PARTS = 32;

const fields = { x: t.uint16(), y: t.uint16(), heading: t.uint8(), hp: t.uint8(), state: t.uint8() };
const Plain = schema(fields, 'Plain');
const Tracked = schema({ ...fields, vx: t.int16(), vy: t.int16(), since: t.uint16() }, 'Tracked');

type Player = InstanceType<typeof Tracked>;

function positionOf(player: Player, tick: number, tracks: boolean): [number, number] {
  const age = tracks ? (tick - player.since) / VELOCITY_PARTS : 0;
  return tracks ? [player.x + player.vx * age, player.y + player.vy * age] : [player.x, player.y];
}

/** What a game that writes its own tracks does: it replaces one when the player strays from it by the precision. */
function follow(player: Player, walker: Walker, before: { x: number; y: number }, tick: number, tracks: boolean): void {
  const [x, y] = [walker.x / PRECISION, walker.y / PRECISION];
  const [shownX, shownY] = positionOf(player, tick, tracks);
  if (!tracks || !(Math.abs(shownX - x) < 1 && Math.abs(shownY - y) < 1)) {
    player.x = Math.round(x);
    player.y = Math.round(y);
    if (tracks) {
      player.vx = Math.round(((walker.x - before.x) / PRECISION) * VELOCITY_PARTS);
      player.vy = Math.round(((walker.y - before.y) / PRECISION) * VELOCITY_PARTS);
      player.since = tick;
    }
  }
  player.heading = headingByte(walker);
  player.hp = walker.hp;
  player.state = walker.state;
}

/** One room, one StateView a client. As for Shardless, assigning the fields is the game's work and is not timed. */
export function runColyseus(workload: Workload, ticks: number, tracks: boolean): Measured {
  const trace = new Trace(workload);
  const { walkers } = trace;
  const Kind = (tracks ? Tracked : Plain) as typeof Tracked;
  const State = schema({ players: t.map(Kind).view() }, 'State');
  // Large enough never to grow, which would cost it a second encoding.
  Encoder.BUFFER_SIZE = 32 * 1024 * 1024;
  const state = new State();
  const encoder = new Encoder(state);
  const players = walkers.map((_, index) => state.players.set(String(index), new Kind()).get(String(index))!);
  const views = walkers.map(() => new StateView());
  const decoders = Array.from({ length: SAMPLED_CLIENTS }, () => new Decoder(new State()));
  const neighbourhood = new Neighbourhood(trace);
  let bytes = 0;
  let ms = 0;

  for (let tick = 0; tick < WARM_UP_TICKS + ticks; tick++) {
    if (tick === WARM_UP_TICKS) bytes = ms = 0;
    const before = walkers.map(({ x, y }) => ({ x, y }));
    trace.step();
    walkers.forEach((walker, index) => follow(players[index], walker, before[index], tick, tracks));

    neighbourhood.follow();
    const start = performance.now();
    for (let viewer = 0; viewer < views.length; viewer++) {
      const { entered, left } = neighbourhood.update(viewer);
      for (const index of left) views[viewer].remove(players[index]);
      for (const index of entered) views[viewer].add(players[index]);
    }
    const cursor = { offset: 0 };
    encoder.encode(cursor);
    const shared = cursor.offset;
    const sampled: Uint8Array[] = [];
    for (let viewer = 0; viewer < views.length; viewer++) {
      const patch = encoder.encodeView(views[viewer], shared, cursor);
      bytes += patch.length;
      if (viewer < SAMPLED_CLIENTS) sampled.push(Uint8Array.from(patch));
    }
    encoder.discardChanges();
    ms += performance.now() - start;

    decoders.forEach((decoder, viewer) => decoder.decode(sampled[viewer]));
    const view = new Map<number, Seen>();
    decoders[tick % SAMPLED_CLIENTS].state.players.forEach((player, key) => {
      const [x, y] = positionOf(player, tick, tracks).map((steps) => steps * PRECISION);
      view.set(Number(key), { x, y, heading: player.heading, hp: player.hp, state: STATES[player.state] });
    });
    checkView(trace, tick % SAMPLED_CLIENTS, view);
  }
  return { bytes: bytes / views.length / ticks, micros: (1000 * ms) / views.length / ticks };
}
