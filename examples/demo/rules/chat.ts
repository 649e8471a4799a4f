import { problemWithLine } from '../text.ts';
import type { Feature } from './common.ts';

export const chat: Feature = {
  commands: {
    say(_self, { text }, ctx) {
      const problem = problemWithLine(text);
      return problem ? ctx.reject(problem) : ctx.emit('said', { text }, { to: 'nearby' });
    },
  },
};
