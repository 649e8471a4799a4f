import type { Option } from 'commander';
import { flag, list, number, oneOf, port } from './settings.ts';

export const worldFlags = (): Option[] => [
  flag('--redis <url>', 'the Redis that stores the world, such as redis://localhost:6379'),
  flag('--world <name>', 'lets several worlds share one Redis (default: "default")'),
];

export const serviceFlags = (): Option[] => [
  flag('--host <address>', 'the address to bind to (default: 127.0.0.1)'),
  flag('--admin-port <port>', 'serves /metrics, /healthz and /readyz (default: a free port)', port),
  flag('--wait-for-redis', 'wait for a Redis that is not up yet (default: exit after 3 s)'),
  flag(
    '--log-level <level>',
    'debug, info, warn, error or silent (default: info)',
    oneOf('debug', 'info', 'warn', 'error', 'silent'),
  ),
  flag('--log-format <format>', 'pretty or json (default: pretty on a terminal)', oneOf('pretty', 'json')),
];

export const ruleFlags = (): Option[] => [
  flag(
    '--grace-seconds <seconds>',
    'how long an avatar stays after its socket has gone (default: 10)',
    number(0, 86_400, 'any'),
  ),
  flag(
    '--rule-timeout-ms <ms>',
    'stop a call of a rule that runs longer; 0 is no limit (default: 1500)',
    number(0, 1e9),
  ),
  flag('--inspector-actions', 'let the inspector send messages and retry dead letters'),
  flag('--max-instances <count>', 'how many instances may be open for each zone (default: 10000)', number(1, 1e9)),
];

export const claimFlags = (): Option[] => [
  flag('--token-issuer <iss>', 'the issuer that tokens must name'),
  flag('--token-audience <aud>', 'the audience that tokens must name'),
];

export const socketFlags = (): Option[] => [
  flag('--port <port>', 'for players (default: 7700)', port),
  flag('--client <dir>', "serve this folder's index.html to players (default in dev: client/ beside the game)"),
  flag('--engine <name>', 'force uws or ws (default: uws if it loads)', oneOf('uws', 'ws')),
  flag('--budget-bytes <bytes>', 'the most that one snapshot holds (default: 1000)', number(100, 1_000_000)),
  flag('--tls-cert <file>', 'serve wss:// with this PEM certificate chain'),
  flag('--tls-key <file>', 'its key'),
  flag('--udp-port <port>', 'offer clients UDP on this port (default: no UDP)', port),
  flag('--udp-address <host[:port]>', 'where clients reach that port (default: where it binds)'),
  flag('--max-clients <count>', 'the most sockets that it holds (default: 10000)', number(1, 1e7)),
  flag('--max-per-address <count>', 'the most from one public address; 0 is no limit (default: 256)', number(0, 1e7)),
  flag('--trust-proxy <count>', 'how many proxies in front add to X-Forwarded-For (default: 0)', number(0, 16)),
  flag('--origins <list>', 'the pages that may connect, such as https://game.example (default: any)', list),
  flag('--jwks <url>', 'check tokens against this key set, in place of SHARDLESS_TOKEN_SECRET'),
  ...claimFlags(),
];
