/**
 * A request on an abandoned connection can reach the store at any later time. This picks the worst: just before each
 * commit, the store gets the one that bore the same number in an earlier epoch of that region.
 */
export function deliverStrayCommits(store) {
  const commit = store.commit.bind(store);
  const earlier = new Map();
  store.commit = (next) => {
    const key = `${next.region}:${next.sequence}`;
    const stray = earlier.get(key);
    if (stray?.epoch < next.epoch) void commit(stray);
    earlier.set(key, next);
    return commit(next);
  };
}
