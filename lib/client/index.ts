export { connect } from './connect.ts';
export { ShardlessError } from './errors.ts';
export type { Client, ClientEntity, ConnectOptions } from './types.ts';
