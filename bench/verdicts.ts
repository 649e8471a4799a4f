import { table } from '../tools/cli/terminal.ts';

export interface Verdict {
  what: string;
  measured: string;
  /** Absent for a figure that is only reported. */
  target?: string;
  met?: boolean;
}

export const fixed = (value: number, digits = 1): string =>
  value.toLocaleString('en', { maximumFractionDigits: digits });

export function atMost(what: string, value: number, limit: number, unit: string): Verdict {
  return { what, measured: `${fixed(value)} ${unit}`, target: `≤ ${fixed(limit)} ${unit}`, met: value <= limit };
}

export function fraction(what: string, ours: number, theirs: number, parts?: number): Verdict {
  const measured = `${fixed(ours)} against ${fixed(theirs)}: 1/${fixed(theirs / ours, 2)}`;
  return parts === undefined
    ? { what, measured }
    : { what, measured, target: `≤ 1/${parts}`, met: ours * parts <= theirs };
}

export function multiple(what: string, ours: number, base: number, limit?: number): Verdict {
  const measured = `${fixed(ours)} against ${fixed(base)}: ${fixed(ours / base, 2)} ×`;
  return limit === undefined
    ? { what, measured }
    : { what, measured, target: `≤ ${limit} ×`, met: ours <= base * limit };
}

export function tableOf(verdicts: readonly Verdict[]): string {
  const rows = verdicts.map(({ what, measured, target = '', met }) => [
    what,
    measured,
    target,
    met === false ? 'MISSED' : '',
  ]);
  return table([['', 'Measured', 'Target'], ...rows]);
}
