import { randomUUID } from 'node:crypto';
import type { Page } from '../../services/gateway/transport/transport.ts';
import type { Site } from '../../services/host/site/site.ts';

const PATH = '/.shardless/build';

/** It is told its build, since asking would miss one that ends while the page loads. */
const scriptFor = (build: string): string => `<script type="module">
  const box = document.createElement('pre');
  box.style.cssText = 'position:fixed;inset:auto 0 0;z-index:99999;margin:0;padding:1em;background:#601;color:#fff;white-space:pre-wrap';
  for (;; await new Promise((resolve) => setTimeout(resolve, 400))) {
    const latest = await fetch('${PATH}', { cache: 'no-store' }).then((response) => response.json()).catch(() => null);
    if (!latest) continue;
    if (latest.build !== '${build}') { location.reload(); break; }
    box.textContent = latest.problem;
    if (latest.problem) document.body.append(box); else box.remove();
  }
</script>`;

/** Lets a page that `dev` serves reload itself after a good build, and show the message of a bad one. */
export class LiveReload {
  private build = randomUUID();
  private problem = '';

  succeeded(): void {
    this.build = randomUUID();
    this.problem = '';
  }

  failed(problem: string): void {
    this.problem = problem;
  }

  /** The site's page, with the script added if it is HTML. */
  page(path: string, site: Site | undefined): Page | undefined {
    const { build, problem } = this;
    if (path === PATH) return { contentType: 'application/json', body: JSON.stringify({ build, problem }) };
    const page = site?.page(path);
    if (!page?.contentType.startsWith('text/html')) return page;
    return { ...page, body: Buffer.concat([Buffer.from(page.body), Buffer.from(scriptFor(build))]) };
  }
}
