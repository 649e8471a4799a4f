import { decodeJson, encodeJson, TO_GATEWAY } from '../../lib/protocol/protocol.ts';

export const PROTOCOL_1 = { upTo: undefined };

/** A platform on which the SDK's hello has these changes. */
export const withHello = (platform, changes) => ({
  ...platform,
  open(url, events) {
    const socket = platform.open(url, events);
    const send = (bytes) =>
      socket.send(bytes[0] === TO_GATEWAY.hello ? encodeJson(bytes[0], { ...decodeJson(bytes), ...changes }) : bytes);
    return { ...socket, send };
  },
});
