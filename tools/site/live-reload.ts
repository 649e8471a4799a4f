import { randomUUID } from 'node:crypto';
import type { Page } from '../../services/gateway/transport/transport.ts';

const PATH = '/.shardless/build';

/** Lets a page that `dev` serves reload itself after a good build, and show the message of a bad one. */
export class LiveReload {
  private build = randomUUID();
  private problem = '';

  readonly script = `<script type="module">
  const box = document.createElement('pre');
  box.style.cssText = 'position:fixed;inset:auto 0 0;z-index:99999;margin:0;padding:1em;background:#601;color:#fff;white-space:pre-wrap';
  for (let first; ; await new Promise((resolve) => setTimeout(resolve, 400))) {
    const latest = await fetch('${PATH}', { cache: 'no-store' }).then((response) => response.json()).catch(() => null);
    if (!latest) continue;
    if (latest.build !== (first ??= latest.build)) { location.reload(); break; }
    box.textContent = latest.problem;
    if (latest.problem) document.body.append(box); else box.remove();
  }
</script>`;

  succeeded(): void {
    this.build = randomUUID();
    this.problem = '';
  }

  failed(problem: string): void {
    this.problem = problem;
  }

  page(path: string): Page | undefined {
    if (path !== PATH) return undefined;
    return { contentType: 'application/json', body: JSON.stringify({ build: this.build, problem: this.problem }) };
  }
}
