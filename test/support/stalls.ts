const PERIOD_MS = 5;
/** A timer that is later than this was kept from the processor. */
const STALL_MS = 8;

/** A control for how busy the machine is. The function that it returns stops it, and gives each stall's length. */
export function watchStalls(): () => number[] {
  const stalls: number[] = [];
  let last = performance.now();
  const timer = setInterval(() => {
    const now = performance.now();
    if (now - last - PERIOD_MS > STALL_MS) stalls.push(now - last - PERIOD_MS);
    last = now;
  }, PERIOD_MS);
  return () => {
    clearInterval(timer);
    return stalls;
  };
}
