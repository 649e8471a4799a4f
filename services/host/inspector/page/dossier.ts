import type { WorldSurvey, ZoneSurvey } from '../../../../lib/cluster/survey.ts';
import type { Target } from '../../../../lib/model/identity.ts';
import type { StoredRecord } from '../../back-end/listings.ts';
import { byId, fill, get, row, say } from './dom.ts';

const REREAD_MS = 2000;

const fieldRows = (fields: object): HTMLElement[] =>
  Object.entries(fields).flatMap(([name, value]) => (name === 'address' ? [] : row([name, JSON.stringify(value)])));

/** The entity that is being looked at: live while a zone runs it, and otherwise as it is stored. */
export class Dossier {
  /** What each survey is to ask about it. It is another object for each entity. */
  question: { entity?: number; watched?: string } = {};
  target: Target | undefined;
  private record: StoredRecord | undefined;
  private readAt = 0;
  private searches = 0;

  /** As the search box takes it. */
  get text(): string {
    return JSON.stringify(this.target);
  }

  async search(text: string): Promise<void> {
    const search = ++this.searches;
    const record = await get<StoredRecord>('record', { target: text }).catch((error: Error) => error);
    if (search !== this.searches) return;
    // Even if nothing is found, or a message meant for that would go to the last one.
    this.clear();
    if (record instanceof Error) return say(record.message);
    this.take(record);
    byId('chosen').scrollIntoView({ block: 'nearest' });
  }

  follow(id: number): void {
    this.clear();
    [this.target, this.question] = [id, { entity: id, watched: `${id}` }];
  }

  clear(): void {
    [this.target, this.record, this.question, this.readAt] = [undefined, undefined, {}, 0];
    this.searches++;
    say('');
    byId('chosen').textContent = 'Click the map to read an entity';
    byId('dossier').hidden = true;
    for (const id of ['fields', 'history']) fill(id, []);
  }

  showLive({ zones }: WorldSurvey, live: ZoneSurvey['entity']): void {
    if (this.target === undefined) return;
    // An avatar's history and mail are its player's.
    if (live?.player) this.target = { player: live.player };
    if (performance.now() > this.readAt) void this.reread();
    byId('dossier').hidden = false;
    const lists = zones.flatMap(({ survey }) => survey?.watchers ?? []);
    const [count, players] = [lists.reduce((sum, list) => sum + list.count, 0), lists.flatMap((list) => list.players)];
    const more = count > players.length ? ` and ${count - players.length} more` : '';
    byId('watchers').textContent = `Watched by ${players.sort().join(', ') || 'nobody'}${more}.`;

    if (live) {
      const { id, name, key } = live.space;
      const where =
        key === null ? `region ${live.region}${id === 0 ? '' : ` of ${name}`}` : `${name} ${JSON.stringify(key)}`;
      byId('chosen').textContent = `A ${live.fields.kind as string} in ${where}`;
      return fill('fields', fieldRows({ ...(live.player && { '(player)': live.player }), ...live.fields }));
    }
    // One that is gone keeps the fields that it was last seen with.
    byId('chosen').textContent =
      `${this.record?.fields.key === undefined ? 'Not in any region now' : `A ${this.record.fields.kind as string}`}${this.record ? ', as last stored' : ''}`;
    const { target, record } = this;
    if (record)
      fill(
        'fields',
        fieldRows({
          ...(typeof target === 'object' && 'player' in target && { '(player)': target.player }),
          ...record.fields,
        }),
      );
  }

  private async reread(): Promise<void> {
    const { question } = this;
    this.readAt = Infinity;
    const record = await get<StoredRecord>('record', { target: this.text }).catch(() => undefined);
    if (question !== this.question) return;
    [this.record, this.readAt] = [record, performance.now() + REREAD_MS];
    if (record) this.take(record);
  }

  private take(record: StoredRecord): void {
    const { target, watched, fields, history } = record;
    const entity = fields.id as number | undefined;
    [this.record, this.target] = [record, target];
    if (watched !== this.question.watched) this.question = { watched, ...(entity && { entity }) };
    const rows = history.map(({ time, field, key, before, after, rule, from }) =>
      row([
        new Date(time).toLocaleString(),
        key === undefined ? field : `${field}[${JSON.stringify(key)}]`,
        `${JSON.stringify(before)} → ${JSON.stringify(after)}`,
        from === null ? rule : `${rule}, from ${JSON.stringify(from)}`,
      ]),
    );
    fill('history', rows.length > 0 ? rows : [row(['No change of an audited field is recorded.'])]);
  }
}
