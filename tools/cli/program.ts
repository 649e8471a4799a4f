import { Command, type Option } from 'commander';
import { isPlayerId } from '../../lib/cluster/targets.ts';
import { SetupError } from '../../lib/runtime/errors.ts';
import { packageJson } from '../../lib/runtime/package-root.ts';
import type { TokenOptions } from '../../services/host/tokens.ts';
import { claimFlags, ruleFlags, serviceFlags, socketFlags, worldFlags } from './flags.ts';
import { applyEnvironment, flag, moment, number, oneOf, port, secret, unknownVariables } from './settings.ts';

const GAME = 'a .ts or .js module whose default export is the game (default: the demo)';

const TARGET = "a player's id or player:ID, an entity's id, or KIND:KEY";

export function createProgram(): Command {
  const { version } = packageJson();
  const program = new Command('shardless')
    .description('One seamless MMO world on as many machines as it needs.')
    .version(version)
    .configureOutput({ outputError: (text, write) => write(text.replace(/^error: /, 'shardless: ')) })
    .addHelpText('afterAll', '\nEach flag is also an environment variable: --admin-port is SHARDLESS_ADMIN_PORT.')
    .hook('preAction', (_program, chosen) => {
      for (const name of unknownVariables(program))
        console.error(`shardless: ignoring ${name}, which no command reads.`);
      applyEnvironment(chosen);
    });
  const command = (name: string, description: string, flags: Option[]): Command =>
    flags.reduce((made, option) => made.addOption(option), program.command(name).description(description));

  command('init', 'make a new game project', [])
    .argument('<dir>', 'a new or empty folder')
    .action(lazily(async () => (await import('./init.ts')).initCommand));

  command('dev', 'run a whole world in one process; needs no Redis', [
    flag('--bots <count>', 'bots that play along', number(0, 100_000)),
    flag(
      '--bot-script <file>',
      "a module that plays each of them, as for bots --script (default: the demo's own, or random play)",
    ),
    ...socketFlags(),
    ...ruleFlags(),
    ...worldFlags(),
    ...serviceFlags(),
  ])
    .argument('[game]', GAME)
    .action(lazily(async () => (await import('./dev.ts')).devCommand));

  command('codegen', "write a game's types for a client in another language", [
    flag('--lang <language>', 'csharp', oneOf('csharp')),
    flag('--out <dir>', 'the folder to write to'),
    flag('--namespace <name>', "that of the game's types").default('GameTypes'),
    flag('--with-sdk', 'copy the SDK there too, for a project with no package manager'),
    flag('--check', 'write nothing, and exit with 1 if the files are stale'),
  ])
    .argument('<game>', 'a .ts or .js module whose default export is the game')
    .action(lazily(async () => (await import('./codegen.ts')).codegenCommand));

  command('zone', "run one zone, which takes a share of the world's regions", [
    ...worldFlags(),
    flag('--upgrade', 'if the world has another schema, wait beside its zones and patch it'),
    flag(
      '--partitions <count>',
      'split a world that this zone creates, for Redis Cluster (default: 1)',
      number(1, 256),
    ),
    flag('--bus-redis <url>', 'another Redis for border summaries (default: the same)'),
    flag('--port <port>', 'for gateways (default: a free port)', port),
    flag('--advertise <host:port>', 'where gateways reach this zone (default: where it binds)'),
    flag('--link-cert <file>', 'make gateways link over TLS, with this PEM certificate chain'),
    flag('--link-key <file>', 'its key'),
    ...ruleFlags(),
    ...serviceFlags(),
  ])
    .argument('[game]', GAME)
    .action(lazily(async () => (await import('./serve.ts')).zoneCommand));

  command('gateway', "run one gateway, which holds players' sockets", [
    ...worldFlags(),
    flag(
      '--drain-seconds <seconds>',
      'how long it may take to send its clients elsewhere when stopping (default: 20)',
      number(0, 3600, 'any'),
    ),
    flag('--guests', 'admit clients that have no token'),
    flag('--public-url <url>', 'where clients can reach this very gateway; turns area affinity on'),
    flag('--link-ca <file>', 'link to zones over TLS, trusting this PEM certificate'),
    flag('--link-name <name>', "the name in the zones' certificates (default: the host that each advertises)"),
    ...socketFlags(),
    ...serviceFlags(),
  ]).action(lazily(async () => (await import('./serve.ts')).gatewayCommand));

  command('bots', 'play any game with a swarm of bots, and report', [
    flag('--count <bots>', 'how many', number(1, 1_000_000)).default(10),
    flag('--duration <seconds>', 'how long (default: until Ctrl-C)', number(0.1, 1e7, 'any')),
    flag('--loss <share>', 'drop this share of snapshots, ACKs and inputs, such as 0.2', number(0, 1, 'any')),
    flag('--latency <ms>', 'add this to the round trip', number(0, 10_000, 'any')),
    flag('--jitter <ms>', 'delay each of those by up to this much more', number(0, 10_000, 'any')),
    flag('--bandwidth <bytes>', "what each bot's link carries in a second", number(100, 1e9)),
    flag('--udp', 'upgrade to UDP if the gateway offers it; runs in one thread'),
    flag('--commands <rate>', 'random commands a second, for each bot (default: 0.05)', number(0, 20, 'any')),
    flag('--seed <number>', "for the bots' choices (default: 1)", number(0, 2 ** 20)),
    flag('--threads <count>', 'spread the bots over this many threads (default: 1)', number(1, 256)),
    flag('--ramp <seconds>', 'the time over which they connect (default: 200 a second)', number(0, 1e6, 'any')),
    flag('--script <file>', 'a module whose default export, (client, bot) => …, plays each bot'),
    flag('--max-errors <count>', 'fail if there are more errors', number(0, 1e9)),
    flag('--max-reconnects <count>', 'fail if there are more reconnects', number(0, 1e9)),
    flag('--min-snapshot-rate <rate>', 'fail if any bot gets fewer snapshots a second', number(0, 1000, 'any')),
    flag('--max-p99 <ms>', 'fail if the round trip is longer at p99', number(0, 1e6, 'any')),
    flag('--max-bytes <rate>', 'fail if a bot gets more bytes a second, on average', number(0, 1e9, 'any')),
    flag('--json', 'print the report as JSON'),
    ...claimFlags(),
  ])
    .argument('<url...>', 'one or more gateways, such as ws://localhost:7700')
    .action(lazily(async () => (await import('./bots.ts')).botsCommand));

  command('status', "show a world's zones, regions, gateways and dead letters", [
    ...worldFlags(),
    flag('--dead-letters <count>', 'how many of the latest to list (default: 10)', number(0, 10_000)),
    flag('--json', 'print JSON'),
  ]).action(lazily(async () => (await import('./status.ts')).statusCommand));

  command('upgrade', 'show which zones wait to patch the world, or check a patch', [
    ...worldFlags(),
    flag('--now', 'go ahead with the zones that are there, or go back'),
    flag('--check <game>', 'try a game on all that is stored, and change nothing'),
    flag('--json', 'print JSON'),
  ]).action(lazily(async () => (await import('./upgrade.ts')).upgradeCommand));

  command('repartition', 'move a stopped world to another number of partitions, or to another Redis', [
    ...worldFlags(),
    flag('--partitions <count>', 'how many it is to have (default: as many as now)', number(1, 256)),
    flag('--to-redis <url>', 'the Redis, or any node of the cluster, to move it to (default: the same)'),
    flag('--force', 'start the queues that have stopped for lost writes, although items may be lost or duplicated'),
  ]).action(lazily(async () => (await import('./repartition.ts')).repartitionCommand));

  const staff = (name: string, description: string, flags: Option[]): Command =>
    command(name, description, [...worldFlags(), ...flags, flag('--json', 'print JSON')]);

  staff('get', 'show every field of a player, an entity or a key, online or not', [])
    .argument('<target>', TARGET)
    .action(lazily(async () => (await import('./staff.ts')).getCommand));

  staff('send', 'send a message, as a back end does', [
    flag('--key <key>', 'send it only if this key has not been used in seven days'),
    flag(
      '--offline <how>',
      'for a player who is logged out: wait, return or wake (default: wait; with --ask, return)',
      oneOf('wait', 'return', 'wake'),
    ),
    flag('--ask', "wait for the handler's reply"),
    flag('--force', 'send it even to what has never been stored'),
  ])
    .argument('<target>', TARGET)
    .argument('<message>', 'its name in the schema')
    .argument('[payload]', 'in JSON')
    .action(lazily(async () => (await import('./staff.ts')).sendCommand));

  staff('history', 'show the changes of audited fields, with their causes', [
    flag('--field <name>', 'only those of this field'),
    flag('--since <time>', 'only those since a date, or within an age such as 12h', moment),
    flag('--find <text>', 'only those whose key or values hold this'),
  ])
    .argument('<target>', TARGET)
    .action(lazily(async () => (await import('./staff.ts')).historyCommand));

  staff('dead-letters', 'list, retry or drop the messages that could not be delivered', [
    flag('--last <count>', 'how many of the latest to list (default: 50; with --json, all)', number(0, 1e9)),
    flag('--retry <number>', 'take this one up where it failed', number(1, 2 ** 53)),
    flag('--to <target>', 'send it to this target instead'),
    flag('--drop <number>', 'delete this one', number(1, 2 ** 53)),
  ]).action(lazily(async () => (await import('./staff.ts')).deadLettersCommand));

  command('token', 'print a token signed with SHARDLESS_TOKEN_SECRET, for trying things', [
    flag('--hours <hours>', 'how long it is valid', number(0.001, 24 * 366, 'any')).default(24),
    ...claimFlags(),
  ])
    .argument('<player>', "the player's id")
    .action(tokenCommand);
  return program;
}

/** Loading the services takes half a second, which --help and a mistyped flag need not wait for. */
function lazily<Args extends unknown[]>(
  load: () => Promise<(...args: Args) => Promise<void>>,
): (...args: Args) => Promise<void> {
  return async (...args) => (await load())(...args);
}

async function tokenCommand(player: string, flags: TokenOptions & { hours: number }): Promise<void> {
  if (!isPlayerId(player)) throw new SetupError("A player's id has 1 to 256 characters.");
  const { signToken } = await import('../../services/host/tokens.ts');
  console.log(await signToken(player, { ...flags, tokenSecret: secret('TOKEN') }, flags.hours * 3600));
}
