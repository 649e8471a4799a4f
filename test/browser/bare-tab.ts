import { once } from 'node:events';
import { onTestFinished } from 'vitest';
import WebSocket from 'ws';
import { launch } from './launch.ts';

/** A tab that can really be hidden. It has a browser to itself, since Playwright keeps every tab that it knows visible. */
export async function openBareTab(url: string) {
  const { endpoint, stop } = await launch();
  onTestFinished(stop);
  const ask = (path: string) => fetch(`http://${new URL(endpoint).host}/json/${path}`, { method: 'PUT' });
  const { id, webSocketDebuggerUrl } = await (await ask(`new?${url}`)).json();
  const socket = new WebSocket(webSocketDebuggerUrl);
  await once(socket, 'open');
  const waiting = new Map();
  socket.on('message', (text) => {
    const reply = JSON.parse(String(text));
    waiting.get(reply.id)?.(reply);
  });

  return {
    /** Opens another tab in front of it. */
    hide: () => ask('new?about:blank'),
    show: () => ask(`activate/${id}`),
    async evaluate(run, argument?) {
      const params = { expression: `(${run})(${JSON.stringify(argument)})`, awaitPromise: true, returnByValue: true };
      const { error, result } = await new Promise((resolve) => {
        waiting.set(waiting.size + 1, resolve);
        socket.send(JSON.stringify({ id: waiting.size, method: 'Runtime.evaluate', params }));
      });
      if (error || result.exceptionDetails) throw new Error(JSON.stringify(error ?? result.exceptionDetails));
      return result.result.value;
    },
  };
}
