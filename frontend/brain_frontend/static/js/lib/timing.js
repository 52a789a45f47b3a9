// Waiting, polling and ordering of calls.

export const POLL_MS = 2000;
export const IDLE_POLL_MS = 10_000;

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * Runs `task` now and then again while the page is visible. `task` may return the next delay.
 * The function returned runs it again at once. Runs never overlap, so the latest result wins.
 */
export function poll(task) {
  let timer;
  let running = Promise.resolve();
  const run = async () => {
    clearTimeout(timer);
    const delay = await task().catch((error) => {
      // The notices say when Brain is down. Anything else is a bug.
      if (error.status === undefined) reportError(error);
    });
    timer = setTimeout(() => document.hidden || again(), delay ?? POLL_MS);
  };
  let waiting = false;
  const again = () => {
    if (waiting) return running;
    waiting = true;
    running = running.then(() => {
      waiting = false;
      return run();
    });
    return running;
  };
  document.addEventListener("visibilitychange", () => document.hidden || again());
  again();
  return again;
}

export function debounced(action, ms = 150) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, ms);
  };
}
