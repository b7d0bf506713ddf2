// Gives a page a clock that starts at `start` and moves only when it is told to, and chance that repeats. Two
// visits to the same page then stop at the same frame of every animation.
(start) => {
  const FRAME = 20;
  const MOST_TIMERS = 5000;
  const real = { Date, timeout: setTimeout.bind(window), frame: requestAnimationFrame.bind(window) };
  const timers = new Map();
  let elapsed = 0;
  let lastId = 0;
  let seed = 1;

  const now = () => start + elapsed;
  const add = (run, delay, repeats) => {
    const wait = Math.max(repeats ? 4 : 0, Number(delay) || 0);
    timers.set(++lastId, { run, due: elapsed + wait, every: repeats ? wait : 0 });
    return lastId;
  };
  const bound = (run, values) => (typeof run === "function" ? () => run(...values) : () => Function(run)());
  window.setTimeout = (run, delay, ...values) => add(bound(run, values), delay, false);
  window.setInterval = (run, delay, ...values) => add(bound(run, values), delay, true);
  window.requestAnimationFrame = (run) => add(() => run(elapsed), FRAME, false);
  window.requestIdleCallback = (run) => add(() => run({ didTimeout: false, timeRemaining: () => 50 }), FRAME, false);
  for (const name of ["clearTimeout", "clearInterval", "cancelAnimationFrame", "cancelIdleCallback"]) {
    window[name] = (id) => void timers.delete(id);
  }

  real.Date.now = now;
  performance.now = () => elapsed;
  window.Date = new Proxy(real.Date, {
    construct: (target, values, kind) => Reflect.construct(target, values.length ? values : [now()], kind),
    apply: () => new real.Date(now()).toString(),
  });
  Math.random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;

  const task = () => new Promise((resolve) => real.timeout(resolve));
  const rest = async () => {
    await task();
    await document.fonts.ready;
    await task();
  };
  window.nodgateClock = {
    rest,
    frame: () => new Promise((resolve) => real.frame(() => real.timeout(resolve))),
    // Only promises run between the timers, so no answer from the network can come at an uncertain time.
    async advance(milliseconds) {
      const end = elapsed + milliseconds;
      for (let count = 0; count < MOST_TIMERS; count++) {
        let next;
        for (const entry of timers) if (entry[1].due <= end && !(next?.[1].due <= entry[1].due)) next = entry;
        if (!next) break;
        const [id, timer] = next;
        elapsed = Math.max(elapsed, timer.due);
        if (timer.every) timer.due = elapsed + timer.every;
        else timers.delete(id);
        try {
          timer.run();
        } catch (error) {
          reportError(error);
        }
        for (let turn = 0; turn < 5; turn++) await undefined;
      }
      elapsed = end;
      await rest();
    },
  };
};
