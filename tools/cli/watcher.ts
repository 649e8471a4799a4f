import { existsSync, watch, type FSWatcher } from 'node:fs';
import { join } from 'node:path';

/** An editor saves in several steps. */
const SETTLE_MS = 80;

/** Watches files by their folders, since many editors replace a file instead of writing to it. */
export class Watcher {
  private readonly folders = new Map<string, FSWatcher>();
  private readonly changed = new Set<string>();
  private timer: NodeJS.Timeout | undefined;
  private running = Promise.resolve();

  /** `onChange` gets every file that changed in those folders. One call ends before the next begins. */
  constructor(private readonly onChange: (files: string[]) => Promise<void>) {}

  /** Each is watched anew, since a folder that was removed and made again is another one. */
  watch(folders: readonly string[]): void {
    for (const folder of new Set(folders.filter((each) => existsSync(each)))) {
      const earlier = this.folders.get(folder);
      const watcher = watch(folder, (_event, name) => name && this.note(join(folder, name)));
      this.folders.set(
        folder,
        watcher.on('error', () => this.folders.delete(folder)),
      );
      earlier?.close();
    }
  }

  async close(): Promise<void> {
    clearTimeout(this.timer);
    for (const watcher of this.folders.values()) watcher.close();
    await this.running;
  }

  /** As if that file had changed. */
  note(file: string): void {
    this.changed.add(file);
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      const files = [...this.changed];
      this.changed.clear();
      this.running = this.running.then(() => this.onChange(files));
    }, SETTLE_MS);
  }
}
