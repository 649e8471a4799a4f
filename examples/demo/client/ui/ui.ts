import type { Id } from 'shardless';
import type { ShardlessError } from 'shardless/client';
import type { Game } from '../../play.ts';

export type Panel = 'People' | 'Bag' | 'Guild' | 'Auction' | 'Network' | 'Chat';

export interface Line {
  who: string;
  text: string;
  channel: 'say' | 'guild' | 'news';
  at: number;
}

const LOG_LINES = 60;
const TOAST_MS = 4000;

/** The reasons that the engine gives. Any other is a rule's own, and is written for players. */
const REASONS: Record<string, string> = {
  offline: 'they have logged out',
  missing: 'they are gone',
  full: 'the world is too busy, so try again',
};

export function explain({ code, reason }: ShardlessError): string {
  return sentence(code === 'unknown' ? 'no answer came, so look whether it has happened' : (REASONS[reason] ?? reason));
}

export function sentence(text: string): string {
  return `${text[0].toUpperCase()}${text.slice(1)}.`;
}

/** What the page knows beside the game's state. The screen is drawn from the two, and keeps nothing itself. */
export class Ui {
  panel: Panel | null = null;
  /** Only the player changes it, so whoever walks past is never given anything. */
  target: { id: Id; name: string } | null = null;
  question: { text: string; action: string; onYes(): unknown } | null = null;
  toast: { text: string; isProblem: boolean; endsAt: number } | null = null;
  showsBorders = false;
  readonly log: Line[] = [];
  redraw = (): void => {};

  constructor(readonly client: Game) {}

  choose({ id, name }: { id: Id; name: string }): void {
    const isByKeys = document.activeElement?.matches(':focus-visible');
    this.target = { id, name };
    this.panel = null;
    this.redraw();
    if (isByKeys) document.querySelector<HTMLElement>('#target .row button')?.focus();
  }

  toggle(panel: Panel): void {
    this.panel = this.panel === panel ? null : panel;
    this.redraw();
  }

  closeAll(): void {
    this.panel = this.target = null;
    (document.activeElement as HTMLElement).blur();
    this.redraw();
  }

  startChat(): void {
    const say = document.getElementById('say')!;
    // A small screen shows it only on request.
    if (say.offsetParent === null) this.toggle('Chat');
    say.focus();
  }

  write(channel: Line['channel'], who: string, text: string): void {
    if (this.log.push({ channel, who, text, at: performance.now() }) > LOG_LINES) this.log.shift();
    this.redraw();
  }

  tell(text: string, isProblem = false): void {
    this.toast = { text, isProblem, endsAt: performance.now() + TOAST_MS };
    if (!isProblem) this.write('news', '', text);
    this.redraw();
  }

  /** Tells how a command has ended. True if it is done. */
  async attempt(command: Promise<unknown>, done?: string): Promise<boolean> {
    try {
      await command;
    } catch (error) {
      this.tell(explain(error as ShardlessError), true);
      return false;
    }
    if (done) this.tell(done);
    return true;
  }

  /** For what can't be taken back. `onYes` holds its own target, so what changes meanwhile does not change it. */
  confirm(text: string, action: string, onYes: () => unknown): void {
    this.question = { text, action, onYes };
    this.redraw();
  }
}
