export type ErrorCode =
  | 'rejected'
  | 'returned'
  | 'invalid'
  | 'failed'
  | 'busy'
  | 'unknown'
  | 'unauthorized'
  | 'schema'
  | 'kicked'
  | 'replaced';

interface Closing {
  /** The WebSocket close code. */
  status: number;
  /** The `code` of the client's error. */
  error: ErrorCode;
  /** Whether connecting again can help. */
  retry: boolean;
  text: string;
}

/** Why a gateway closes a socket. The name is also the log field and the metric label. */
export const CLOSE_CAUSES = {
  malformed: { status: 4000, error: 'invalid', retry: false, text: 'the gateway could not read a message' },
  version: { status: 4001, error: 'schema', retry: false, text: 'the gateway does not speak this protocol version' },
  unauthorized: { status: 4002, error: 'unauthorized', retry: false, text: 'the token was refused' },
  params: { status: 4003, error: 'invalid', retry: false, text: 'the params do not fit the schema' },
  rejected: { status: 4004, error: 'rejected', retry: false, text: 'the game refused the login' },
  failed: { status: 4005, error: 'failed', retry: false, text: 'the game failed to admit the player' },
  kicked: { status: 4006, error: 'kicked', retry: false, text: 'the game removed the player' },
  replaced: { status: 4007, error: 'replaced', retry: false, text: 'the player logged in elsewhere' },
  schema: { status: 4008, error: 'schema', retry: true, text: "the world's schema has changed" },
  unavailable: { status: 4009, error: 'busy', retry: true, text: 'the gateway cannot reach the world' },
  overflow: { status: 4010, error: 'busy', retry: true, text: 'the client did not read fast enough' },
  silent: { status: 4011, error: 'busy', retry: true, text: 'the client sent nothing for too long' },
  shutdown: { status: 4012, error: 'busy', retry: true, text: 'the gateway is shutting down' },
  commands: { status: 4013, error: 'busy', retry: false, text: 'the client has too many commands in flight' },
  moved: { status: 4014, error: 'busy', retry: true, text: 'the session goes on over another connection' },
  oversized: { status: 4015, error: 'invalid', retry: false, text: 'the client sent a message of over 64 KiB' },
  flood: { status: 4016, error: 'busy', retry: false, text: 'the client sent messages too fast' },
  late: { status: 4017, error: 'busy', retry: true, text: 'the client did not log in within 10 s' },
  full: { status: 4018, error: 'busy', retry: true, text: 'the gateway is full' },
  address: { status: 4019, error: 'busy', retry: true, text: 'there are too many connections from this address' },
  origin: { status: 4020, error: 'unauthorized', retry: false, text: "the gateway does not admit this page's origin" },
} as const satisfies Record<string, Closing>;

export type CloseCause = keyof typeof CLOSE_CAUSES;

export function isCloseCause(name: string): name is CloseCause {
  return Object.hasOwn(CLOSE_CAUSES, name);
}

/** What a WebSocket server closes with by itself when a message is far too long. */
export const MESSAGE_TOO_BIG = 1009;

export function causeOfStatus(status: number): CloseCause | undefined {
  if (status === MESSAGE_TOO_BIG) return 'oversized';
  return (Object.keys(CLOSE_CAUSES) as CloseCause[]).find((cause) => CLOSE_CAUSES[cause].status === status);
}

export const NEEDS_LATER_SCHEMA = 'the avatar needs a later version of the game than the world runs';
