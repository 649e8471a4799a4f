import { connect } from '../../lib/client/connect.ts';
import { playerName } from '../support/bank-game.ts';
import { PROTOCOL_1, withHello } from '../support/hello.ts';
import { mindWatches } from './generated/social.ts';

/** One player, who logs in and out and sends random commands, and remembers what it was told of each. */
export class Customer {
  /** By command number: 'pending', 'done', or the error's code. */
  outcomes = new Map();
  /** Every client that it has had. It plays on the last. */
  clients = [];
  connecting = false;
  faults = [];
  /** The spaces that it has come to while connected. */
  visited = new Set();

  constructor(cluster, scenario, index) {
    Object.assign(this, { cluster, scenario, name: playerName(index), random: cluster.fork() });
  }

  get client() {
    const client = this.clients.at(-1);
    return this.connecting || client?.status === 'closed' ? undefined : client;
  }

  act() {
    const { client, random } = this;
    const roll = random();
    if (!client) return roll < 0.15 ? this.logIn() : undefined;
    // A social game needs players who are offline.
    if (roll < 0.015 || (this.scenario.social && roll > 0.985)) void client.close();
    else if (roll < 0.025) this.logIn();
    else if (roll < 0.35)
      do this.command(...this.scenario.choose(this));
      while (random() < 0.3);
  }

  logIn() {
    if (this.connecting) return;
    const { cluster, random } = this;
    this.connecting = true;
    connect('ws://test', {
      token: JSON.stringify({ sub: this.name }),
      network: random() < 0.3 ? { latencyMs: 60 * random(), loss: 0.2 * random() } : {},
      platform: withHello(
        cluster.platform(this.below(cluster.gateways.length)),
        random() < 0.2 && !this.scenario.social && !this.scenario.spatial ? PROTOCOL_1 : {},
      ),
    })
      .then(
        (client) => {
          this.clients.push(client);
          if (this.scenario.social) mindWatches(client, (what) => this.fault(what));
          client.on('space', ({ name }) => this.visited.add(name));
          client.on('status', (status, error) => {
            if (status === 'closed' && error && error.code !== 'replaced') this.fault(`was closed: ${error.message}`);
          });
        },
        (error) => {
          if (!['busy', 'failed', 'replaced'].includes(error.code)) this.fault(`could not log in: ${error.message}`);
        },
      )
      .finally(() => (this.connecting = false));
  }

  /** Returns the command's number. */
  command(name, payload) {
    const { client, outcomes } = this;
    const n = outcomes.size + 1;
    outcomes.set(n, 'pending');
    client.command(name, { n, ...payload }).then(
      (result) => {
        outcomes.set(n, 'done');
        if (result.n !== n || name === 'renege') this.fault(`got the result ${result.n} for ${name} ${n}`);
      },
      (error) => {
        outcomes.set(n, error.code);
        const mayBeLost = error.code === 'unknown' && name === 'ask' && this.scenario.hasLostWrites;
        const excused =
          ['rejected', 'returned', 'busy'].includes(error.code) || mayBeLost || client.status === 'closed';
        if (!excused) this.fault(`got "${error.message}" for ${name} ${n} in a session that goes on`);
      },
    );
    return n;
  }

  below(limit) {
    return Math.floor(this.random() * limit);
  }

  fault(what) {
    this.faults.push(`${this.name} ${what}`);
  }
}
