import type { IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import * as v from 'valibot';
import { abridged, MOST_LISTED } from '../../../lib/cluster/survey.ts';
import { nameOf, type Target } from '../../../lib/model/identity.ts';
import { messageOf, SetupError } from '../../../lib/runtime/errors.ts';
import type { Logger } from '../../../lib/runtime/logger.ts';
import type { Schema } from '../../../lib/schema/schema.ts';
import type { SchemaSpec } from '../../../lib/schema/spec.ts';
import { isId, ValueError } from '../../../lib/schema/values.ts';
import type { Store } from '../../../lib/store/store.ts';
import type { BackEnd } from '../back-end/back-end.ts';
import type { LetterList, NameList, StoredRecord } from '../back-end/listings.ts';
import { staffBackEnd, storedSchemas } from '../back-end/stored-schemas.ts';
import { parseJsonArgument, parseTarget } from '../back-end/typed-text.ts';
import { credentialsOf } from './credentials.ts';

const MAX_ACTION_BYTES = 128 * 1024;
/** A search of names stops after this long, and says so. */
const SEARCH_MS = 2000;

const ACTION = v.variant('action', [
  v.object({ action: v.literal('send'), target: v.string(), name: v.string(), payload: v.string(), key: v.string() }),
  v.object({ action: v.literal('retry'), number: v.number() }),
]);

/** A request that is at fault. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** What the inspector reads from the store, and does to it. */
export class Desk {
  constructor(
    private readonly store: Store,
    private readonly logger: Logger,
    readonly mayAct: boolean,
  ) {}

  /** Undefined for a path that is not one of its own. */
  async answer(path: string, query: URLSearchParams, request: IncomingMessage): Promise<object | undefined> {
    const routes: Record<string, ((backEnd: BackEnd<Schema>, spec: SchemaSpec) => Promise<object>) | undefined> = {
      '/record': (backEnd, spec) => recordOf(backEnd, spec, query.get('target') ?? ''),
      '/names': (backEnd) => namesOf(backEnd, query.get('kind'), query.get('find') ?? ''),
      '/dead-letters': async (backEnd): Promise<LetterList> => {
        const all = await backEnd.deadLetters();
        return { letters: all.slice(-MOST_LISTED).reverse(), count: all.length };
      },
      '/act': (backEnd, spec) => this.act(backEnd, spec, request),
    };
    if (!routes[path]) return undefined;
    // The world may have been patched since this zone started.
    const schemas = await storedSchemas(this.store);
    return routes[path](staffBackEnd(this.store, schemas, this.logger), schemas.current).catch((error: unknown) => {
      throw error instanceof ValueError || error instanceof SetupError ? new Refusal(400, error.message) : error;
    });
  }

  private async act(backEnd: BackEnd<Schema>, spec: SchemaSpec, request: IncomingMessage): Promise<object> {
    const { method, headers, socket } = request;
    if (!this.mayAct) throw new Refusal(403, 'this zone was not started with --inspector-actions');
    // A browser sends this type to another site only after a preflight, which nothing here allows.
    const isOwnPage =
      headers['content-type'] === 'application/json' && (headers['sec-fetch-site'] ?? 'same-origin') === 'same-origin';
    if (method !== 'POST' || !isOwnPage)
      throw new Refusal(403, "an action is a POST of JSON from the inspector's own page");
    if (!(Number(headers['content-length']) <= MAX_ACTION_BYTES))
      throw new Refusal(413, `an action needs a Content-Length of at most ${MAX_ACTION_BYTES}`);
    const parsed = v.safeParse(ACTION, await json(request).catch(() => undefined));
    if (!parsed.success) throw new Refusal(400, `that is no action: ${parsed.issues[0].message}`);

    const { output } = parsed;
    const entry = { request: output, user: credentialsOf(request).user, address: socket.remoteAddress };
    // Before it is done, so that one whose outcome is lost has been logged too.
    this.logger.warn(entry, 'inspector action');
    try {
      if (output.action === 'retry') {
        if (await backEnd.retryDeadLetter(output.number)) return { done: true };
        throw new Refusal(404, `there is no dead letter ${output.number}`);
      }
      const { target } = await findStored(backEnd, spec, output.target);
      const payload = parseJsonArgument(output.payload, 'The payload', '{"amount":5}');
      return { done: await backEnd.send(target as never, output.name as never, payload as never, { key: output.key }) };
    } catch (error) {
      this.logger.warn({ ...entry, problem: messageOf(error) }, 'inspector action failed');
      throw error;
    }
  }
}

/** Digits are an entity's id, or else a player's. */
async function findStored(
  backEnd: BackEnd<Schema>,
  spec: SchemaSpec,
  text: string,
): Promise<{ target: Target; fields: Record<string, unknown> }> {
  const parsed: Target = parseTarget(text, spec);
  const targets: Target[] = typeof parsed === 'number' ? [...[parsed].filter(isId), { player: text }] : [parsed];
  for (const target of targets) {
    const fields = await backEnd.read(target as never);
    if (fields) return { target, fields };
  }
  throw new Refusal(404, `${text}: not found`);
}

async function recordOf(backEnd: BackEnd<Schema>, spec: SchemaSpec, text: string): Promise<StoredRecord> {
  const { target, fields } = await findStored(backEnd, spec, text);
  const history = await backEnd.history(target as never);
  const watched = nameOf((fields.id as number | undefined) ?? target);
  return { target, watched, fields: abridged(fields), history: history.slice(-MOST_LISTED).reverse() };
}

async function namesOf(backEnd: BackEnd<Schema>, kind: string | null, find: string): Promise<NameList> {
  const [names, deadline] = [[] as string[], performance.now() + SEARCH_MS];
  for await (const name of kind ? backEnd.keys(kind as never) : backEnd.players()) {
    if (names.length === MOST_LISTED || performance.now() > deadline) return { names: names.sort(), isWhole: false };
    if (name.toLowerCase().includes(find.toLowerCase())) names.push(name);
  }
  return { names: names.sort(), isWhole: true };
}
