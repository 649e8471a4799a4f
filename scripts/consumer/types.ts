// Compiled against the published declarations, and never run. A type that decayed to `any` would leave an
// expected error unused, which fails too.
import { defineGame } from 'shardless';
import { connect } from 'shardless/client';
import { openWorld, startDev } from 'shardless/server';
import { createTestWorld } from 'shardless/testing';
import game, { schema } from './game.js';

defineGame(schema, {
  join(self) {
    // @ts-expect-error A misspelt field.
    self.glod = 1;
  },
});

const client = await connect((await startDev(game)).url, { schema });
client.self.state satisfies 'idle' | 'walk';
// @ts-expect-error Gold is a number.
client.self.gold satisfies string;
// @ts-expect-error There is no such input.
client.setInput({ dy: 1 });

const backEnd = await openWorld(schema, { redis: 'redis://localhost:6379' });
await backEnd.send({ player: 'p1' }, 'credit', { amount: 5 });
// @ts-expect-error There is no such message.
await backEnd.send({ player: 'p1' }, 'debit', { amount: 5 });

const tester = await (await createTestWorld(game)).connect();
tester.self.gold satisfies number;
// @ts-expect-error Gold is a number.
tester.self.gold satisfies string;
