import { messageOf, SetupError } from '../runtime/errors.ts';
import { describeTarget, type RedisTarget } from './url.ts';

/** What a server or a socket said, on one line and without the passwords, which an error reply can echo. */
export function causeOf(error: unknown, target: RedisTarget): string {
  // A host with several addresses fails with an AggregateError, whose own message is empty.
  let cause = messageOf(error instanceof AggregateError ? error.errors[0] : error);
  cause = cause.replace(/, with args beginning with.*/s, '');
  for (const secret of [target.password, target.sentinel?.password]) {
    if (secret) cause = cause.replaceAll(secret, '***');
  }
  return cause.replace(/\s+/g, ' ').replace(/[. ]+$/, '');
}

/** Explains a failure that trying again won't mend. Undefined for any other. */
export function refusal(error: unknown, target: RedisTarget): SetupError | undefined {
  const message = messageOf(error);
  const explain = (text: string): SetupError => new SetupError(`${describeTarget(target)} ${text}`);
  if (/NOAUTH|WRONGPASS|invalid password/.test(message)) {
    if (message.startsWith('All sentinels')) {
      return explain('has Sentinels that want another password. Add theirs to the URL as ?sentinelPassword=…');
    }
    return target.password === undefined
      ? explain('needs a password. Put it in the URL, as in redis://:password@host')
      : explain('refused the user name or password. Correct them in the URL, and write a % as %25');
  }
  if (message.includes('NOPERM')) {
    return explain(`denied access (${causeOf(error, target)}). Give its user the ACL rules in docs/redis.md`);
  }
  if (message.includes('No such master')) {
    return explain('is unknown to the Sentinels. Use the name from their "sentinel monitor" line');
  }
  if (/DB index is out of range|SELECT is not allowed/.test(message)) {
    return explain(`has no database ${target.db}. Choose a lower number, or leave it out of the URL`);
  }

  if (message.startsWith('DENIED')) {
    return explain('is in protected mode. Give it a password, and put that in the URL');
  }
  if (/certificate/i.test(message)) {
    return explain(
      `has a certificate that is not trusted (${causeOf(error, target)}). ` +
        'Use the host name that it was issued for, and set NODE_EXTRA_CA_CERTS to the PEM file of a private CA',
    );
  }
  return undefined;
}

/** A failure at start that trying again may mend. */
export class RedisUnreachable extends SetupError {}

export function unreachable(error: unknown, target: RedisTarget): RedisUnreachable {
  const cause = error === undefined ? 'no answer' : causeOf(error, target);
  const tls = target.tls ? 'that it speaks TLS (if not, use redis://)' : 'whether it needs TLS (rediss://)';
  return new RedisUnreachable(
    `Can't reach ${describeTarget(target)} (${cause}). ` +
      `Check that it is running and has loaded its data, that the address is right, and ${tls}`,
  );
}
