import { townGame } from './town.ts';

export default townGame(Number(process.env.BENCH_TICK_RATE));
