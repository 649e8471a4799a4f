import { auditStored } from '../../support/bank-audit.ts';
import { stepsOf } from './plan.ts';

/** Checks that the store holds each effect of each step that it holds, once, and no other. */
export function auditGenerated(plan, data) {
  const audit = auditStored(data);
  const payloads = (log) => (data.logs.get(log) ?? []).map(({ payload }) => payload);
  // What had nowhere to go, or whose `closing` threw.
  const buried = (data.logs.get('dead') ?? []).filter(({ kind }) => kind);
  const lives = [
    ...[...audit.rows, ...buried].map(({ id, y, fields }) => ({ id, ...fields, steps: stepsOf(y, fields) })),
    ...payloads('output:ended'),
  ];

  const surplus = new Map();
  const count = (token, change) => surplus.set(token, (surplus.get(token) ?? 0) + change);
  const carried = [
    ...audit.letters.flatMap(({ payload }) => payload ?? []),
    ...payloads('output:filed'),
    ...payloads('broadcasts'),
  ];
  for (const { token } of carried) if (token) count(token, 1);
  for (const { maps } of new Set([...audit.rows, ...buried, ...data.unseen]))
    for (const [token] of maps?.held ?? []) count(token, 1);
  for (const { id, fields } of audit.rows) for (const n of fields.asked ?? []) count(`${id} asks ${n}`, -1);
  for (const { id, generation, steps, tokens } of lives) {
    for (const token of tokens) count(token, 1);
    for (let step = 1; step <= steps; step++) {
      for (const { token } of plan.step(id, generation, step).effects) count(token, -1);
    }
  }
  for (const [token, more] of surplus) {
    if (more !== 0)
      audit.faults.push(`the effect ${token} is stored ${more > 0 ? 'without its step, or twice' : 'nowhere'}`);
  }
  if (new Set(lives.map(({ id }) => id)).size < lives.length) audit.faults.push('an entity has ended, and lives on');
  return { ...audit, effects: surplus.size };
}
