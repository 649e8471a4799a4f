import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { join } from 'node:path';
import * as v from 'valibot';
import type { Bus } from '../../../lib/cluster/bus/bus.ts';
import { zonesIn } from '../../../lib/cluster/members.ts';
import {
  decodeSurvey,
  encodeSurvey,
  type Survey,
  SURVEY_CHANNEL,
  type WorldSurvey,
  type ZoneSurvey,
} from '../../../lib/cluster/survey.ts';
import { isLoopback, parseAddress } from '../../../lib/runtime/address.ts';
import { messageOf } from '../../../lib/runtime/errors.ts';
import { PACKAGE_ROOT } from '../../../lib/runtime/package-root.ts';
import { sameSecret } from '../../../lib/runtime/secrets.ts';
import { firstRegionOf, isInstance, spacesOf } from '../../../lib/schema/spaces.ts';
import { mapValues, type SchemaSpec } from '../../../lib/schema/spec.ts';
import { initialValue } from '../../../lib/schema/values.ts';
import type { Store } from '../../../lib/store/store.ts';
import type { Page } from '../../gateway/transport/transport.ts';
import { buildSite, type Site } from '../site/site.ts';
import { credentialsOf } from './credentials.ts';
import { type Desk, Refusal } from './desk.ts';

const ROOT = '/inspector';
/** With more entities than this in the world, the map shows their density. */
const MAX_POINTS = 5000;
const ANSWER_MS = 400;
/** A store that is out of reach may never answer. */
const REQUEST_MS = 4000;

/** What is not a number counts as not asked. */
const NUMBER = v.fallback(v.optional(v.pipe(v.string(), v.toNumber(), v.finite())), undefined);
const QUERY = v.object({
  entity: NUMBER,
  x: NUMBER,
  y: NUMBER,
  site: NUMBER,
  find: v.optional(v.string()),
  watched: v.optional(v.string()),
});

/** Serves a live map of the whole world. It asks the zones over the bus for each picture, and so is idle while closed. */
export class Inspector {
  private site: Promise<Site> | undefined;
  private readonly channel = `survey:${randomUUID()}`;
  private readonly waiting = new Map<string, (survey: ZoneSurvey) => void>();

  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly spec: () => SchemaSpec,
    private readonly secret: string | undefined,
    private readonly desk: Desk,
  ) {
    bus.subscribe(this.channel, (payload) => {
      const survey = decodeSurvey<ZoneSurvey>(payload);
      if (survey) this.waiting.get(survey.request)?.(survey);
    });
  }

  readonly route = (request: IncomingMessage, response: ServerResponse): boolean => {
    const [path, query] = (request.url ?? '').split(/\?(.*)/s);
    if (path !== ROOT && !path.startsWith(`${ROOT}/`)) return false;
    if (!this.admits(request)) {
      response.writeHead(401, { 'www-authenticate': 'Basic realm="Shardless inspector"' });
      response.end('Open it at localhost, or set SHARDLESS_INSPECTOR_SECRET and give that as the password.\n');
    } else if (path === ROOT) response.writeHead(302, { location: `${ROOT}/` }).end();
    else {
      // Another site must not put its buttons under a visitor's pointer.
      const headers = { 'cache-control': 'no-store', ...(this.desk.mayAct && { 'x-frame-options': 'DENY' }) };
      const reply = (status: number, { contentType, body }: Page): void => {
        clearTimeout(timer);
        if (!response.headersSent) response.writeHead(status, { ...headers, 'content-type': contentType }).end(body);
      };
      const fail = (error: unknown): void =>
        reply(error instanceof Refusal ? error.status : 503, {
          contentType: 'text/plain; charset=utf-8',
          body: messageOf(error),
        });
      const late = `the store does not answer${request.method === 'POST' ? ', and the action may still happen' : ''}`;
      const timer = setTimeout(() => fail(new Error(late)), REQUEST_MS);
      this.answer(path.slice(ROOT.length), new URLSearchParams(query), request).then((page) => reply(200, page), fail);
    }
    return true;
  };

  private admits(request: IncomingMessage): boolean {
    // Without this, any web page could read the world by pointing a name of its own at 127.0.0.1.
    if (this.secret === undefined) return isLoopback(parseAddress(request.headers.host ?? '')?.host ?? '');
    return sameSecret(credentialsOf(request).password, this.secret);
  }

  private async answer(path: string, query: URLSearchParams, request: IncomingMessage): Promise<Page> {
    const data = await (path === '/world' ? this.survey(query) : this.desk.answer(path, query, request));
    if (data) return { contentType: 'application/json', body: JSON.stringify(data) };
    this.site ??= buildSite(join(PACKAGE_ROOT, 'services', 'host', 'inspector', 'page'), { minify: true });
    this.site.catch(() => (this.site = undefined));
    const page = (await this.site).page(path);
    if (!page) throw new Refusal(404, 'Not found');
    return page;
  }

  private async survey(query: URLSearchParams): Promise<WorldSurvey> {
    const zones: WorldSurvey['zones'] = zonesIn(await this.store.look()).map(
      ({ id, load, entities, instances = {} }) => ({
        id,
        load,
        entities,
        instances: Object.values(instances).reduce((sum, count) => sum + count, 0),
      }),
    );
    const { entity, x, y, site = 0, find, watched } = v.parse(QUERY, Object.fromEntries(query));
    const request: Survey = {
      request: randomUUID(),
      replyTo: this.channel,
      site,
      points: isInstance(site) || zones.reduce((sum, zone) => sum + zone.entities, 0) <= MAX_POINTS,
      entity,
      find: find?.toLowerCase(),
      watched,
      nearest: x === undefined || y === undefined ? undefined : { x, y },
    };
    await new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, ANSWER_MS);
      this.waiting.set(request.request, (survey) => {
        for (const zone of zones) if (zone.id === survey.zoneId) zone.survey = survey;
        if (zones.some((zone) => !zone.survey)) return;
        clearTimeout(timer);
        resolve();
      });
      this.bus.publish(SURVEY_CHANNEL, encodeSurvey(request));
    });
    this.waiting.delete(request.request);
    // Each zone has offered its own nearest.
    const offers = zones.flatMap(({ survey }) => (survey?.entity ? survey : []));
    for (const farther of offers.sort((a, b) => a.entity!.distance - b.entity!.distance).slice(1))
      delete farther.entity;
    const spec = this.spec();
    const { entities, avatar } = spec;
    const spaces = spacesOf(spec).flatMap(([name, { instances }]) =>
      instances ? [] : { id: firstRegionOf(name), name },
    );
    const shown = [...spaces, ...zones.flatMap(({ survey }) => survey?.instances ?? [])].find(({ id }) => id === site);
    return {
      world: { ...spec.world, ...spec.spaces?.[shown?.name ?? ''] },
      spaces,
      kinds: Object.keys(entities),
      avatar,
      keyedKinds: Object.keys(spec.keyed ?? {}),
      messages: this.desk.mayAct ? mapValues(spec.messages, (fields) => mapValues(fields, initialValue)) : undefined,
      zones,
    };
  }
}
