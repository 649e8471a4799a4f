import { forestGame, type Forest } from './forest.ts';

export default forestGame(JSON.parse(process.env.BENCH_FOREST!) as Forest);
