import { simulate } from './simulate.ts';

process.on('message', (seed) => {
  simulate(seed).then(
    ({ outcomes }) => process.send({ commands: outcomes.length }),
    (error) => process.send({ failure: error.message }),
  );
});
