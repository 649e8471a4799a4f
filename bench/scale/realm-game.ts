import { realmGame } from './realm.ts';

export default realmGame(Number(process.env.BENCH_COLUMNS), Number(process.env.BENCH_CITIZENS));
