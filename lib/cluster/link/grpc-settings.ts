import type { ChannelOptions } from '@grpc/grpc-js';

const MIB = 1024 * 1024;

/** The metadata entry in which a gateway names itself. */
export const GATEWAY_KEY = 'shardless-gateway';

/** Keepalive starts only after the handshake, which a paused zone never finishes although its kernel accepts. */
export const DIAL_TIMEOUT_MS = 4000;

/** How long a closing link waits for its peer to take what was sent. */
export const CLOSE_GRACE_MS = 3000;

export const SERVER_OPTIONS: Readonly<ChannelOptions> = {
  // A keyframe can be tens of megabytes, and the default of 4 MiB would end the stream.
  'grpc.max_receive_message_length': 256 * MIB,
  // A dead peer is noticed within the sum of the two; the timeout outlasts a long garbage collection.
  'grpc.keepalive_time_ms': 1000,
  'grpc.keepalive_timeout_ms': 3000,
  'grpc.enable_channelz': 0,
};

export const CLIENT_OPTIONS: Readonly<ChannelOptions> = {
  ...SERVER_OPTIONS,
  // The default allows 64 KiB per round trip. Only a client can raise it, which suits: the bulk flows down.
  'grpc-node.flow_control_window': 8 * MIB,
  // A shared subchannel would make this dial sit out the backoff of an earlier one.
  'grpc.use_local_subchannel_pool': 1,
  'grpc.enable_http_proxy': 0,
  'grpc.enable_retries': 0,
  // Spares a DNS TXT query per dial.
  'grpc.service_config_disable_resolution': 1,
};
