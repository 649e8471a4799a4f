import { maxHeaderSize } from 'node:http';
import { SetupError } from '../../../lib/runtime/errors.ts';

/** uWS reads it once, as it loads. Its own default is 4 KiB, which a site's cookies exceed. */
export const HEADER_LIMIT_VARIABLE = 'UWS_HTTP_MAX_HEADERS_SIZE';

/** The most that a request's headers may take, under either engine. Node's default is 16 KiB. */
export function maxHeaderBytes(): number {
  const text = process.env[HEADER_LIMIT_VARIABLE]?.trim();
  if (!text) return maxHeaderSize;
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new SetupError(`${HEADER_LIMIT_VARIABLE} is "${text}". It must be a number of bytes, such as 32768.`);
}
