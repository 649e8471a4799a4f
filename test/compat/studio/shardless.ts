// What the suite itself calls, resolved as the project's own imports are.
export { connect } from 'shardless/client';
export { openWorld } from 'shardless/server';
