import { createTestWorld } from 'shardless/testing';

/** A test world with no time limit on rules. That limit is in real time, and its timer costs more than a small tick. */
export const untimedWorld = (game, options = {}) => createTestWorld(game, { ruleTimeoutMs: 0, ...options });
