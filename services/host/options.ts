import * as v from 'valibot';
import { atLeast } from '../../lib/runtime/shape.ts';

// These refuse only what can't work. An option that none of them names is left to the part that reads it.

/** A smaller budget could not hold a header and a few entities. */
const MIN_BUDGET_BYTES = 100;
const NO_REDIS = 'The redis option is missing. Give it a URL such as redis://localhost:6379.';

const needs = (option: string, other: string, message: string): v.GenericValidation<Record<string, unknown>> =>
  v.check((options) => options[option] === undefined || options[other] !== undefined, message);

export const WORLD_OPTIONS = v.message(v.object({ redis: v.string() }), NO_REDIS);

const SOCKET_OPTIONS = v.pipe(
  v.looseObject(
    {
      budgetBytes: v.optional(
        atLeast(MIN_BUDGET_BYTES, (given) => `--budget-bytes must be ${MIN_BUDGET_BYTES} or more, but it is ${given}.`),
      ),
    },
    ({ received }) => `The options must be an object, not ${received}.`,
  ),
  v.check(
    ({ tokenSecret, jwks }) => tokenSecret === undefined || jwks === undefined,
    'Tokens are checked with SHARDLESS_TOKEN_SECRET or with --jwks, not both. Leave one out.',
  ),
  needs('otherTokenSecret', 'tokenSecret', 'SHARDLESS_OTHER_TOKEN_SECRET needs SHARDLESS_TOKEN_SECRET.'),
  needs('udpAddress', 'udpPort', '--udp-address needs --udp-port.'),
);

export const GATEWAY_OPTIONS = v.pipe(
  SOCKET_OPTIONS,
  needs('linkName', 'linkCa', '--link-name needs --link-ca.'),
  v.check((options) => v.is(WORLD_OPTIONS, options), NO_REDIS),
);

export const DEV_OPTIONS = v.pipe(
  SOCKET_OPTIONS,
  v.check((options) => options.redis === undefined || v.is(WORLD_OPTIONS, options), NO_REDIS),
);
