import { realpath } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, SetupError } from '../../lib/runtime/errors.ts';
import { CompileError } from '../../services/host/site/compile-error.ts';
import { buildSite } from '../../services/host/site/site.ts';
import { bundleGame } from './bundle-game.ts';
import { describeFailure } from './exit.ts';

const POLL_MS = 500;

/**
 * Finds out when a game, a bot script or a page that does not load is worth another try. Nobody knows which files matter then: the
 * missing one may come in a new folder, or with a package. So it compiles again and again, which runs none of the code.
 */
export class Mending {
  private compiled: string | undefined;
  /** Since the last failure. It is then not built again, which would read all of its files. */
  private pageHasBuilt = false;
  private problem: string | undefined;

  constructor(
    private readonly modules: readonly string[],
    private readonly client: string | undefined,
  ) {}

  /** Tells of a failure, unless it has just been told. */
  report(error: unknown): void {
    const problem = describeFailure(error);
    if (problem !== this.problem) console.error(`${problem}\nSave again to retry.`);
    this.problem = problem;
    this.pageHasBuilt = false;
  }

  forget(): void {
    this.compiled = this.problem = undefined;
  }

  /** The first wait ends at once, since the fix may have come while the failure was on its way. */
  async untilChanged(isOver = (): boolean => false): Promise<void> {
    for (; !isOver(); await sleep(POLL_MS)) {
      const modules = this.modules.map((path) =>
        realpath(path)
          .then(bundleGame)
          .then(({ code }) => code, messageOf),
      );
      const page = this.client && !this.pageHasBuilt ? await buildSite(this.client).then(() => '', messageOf) : '';
      this.pageHasBuilt = page === '';
      const [before, compiled] = [this.compiled, [...(await Promise.all(modules)), page].join('\n')];
      if (isOver()) return;
      this.compiled = compiled;
      if (compiled !== before) return;
    }
  }

  /** Code that does not compile is waited for, until it loads. Any other mistake that comes first is thrown. */
  async load<Loaded>(load: () => Promise<Loaded>): Promise<Loaded> {
    for (;;) {
      try {
        const loaded = await load();
        this.forget();
        return loaded;
      } catch (error) {
        if (!(error instanceof (this.problem === undefined ? CompileError : SetupError))) throw error;
        this.report(error);
        await this.untilChanged();
      }
    }
  }
}
