// Runs before the page's scripts, and keeps count of the work that they have started and not finished.
//
// A clock, an animation or a poll never finishes. So each line that sets timers has a budget of delay, which is filled
// again when its timers make the page grow. Past that, its timers and the requests that they send are background.
(() => {
  const LONGEST_DELAY = 5000;
  const BUDGET = 2000;
  const LEAST_COST = 20;
  const FRAME_COST = 200;
  const REPEATS = 3;
  const FEW_ELEMENTS = 200;
  const { Promise, Set, scheduler, setTimeout, clearTimeout, requestAnimationFrame } = window; // A page may replace these.
  const spent = new Map(); // By the stack that set the timer.
  const fired = new Set(); // The stacks whose timers have run since the last look.
  const timers = new Map();
  const sent = new Map();
  const open = { awaited: 0, polls: 0 };
  const largest = { elements: 0, text: 0 };
  let isBackground = false;
  let hasActed = false;

  const isSpent = (origin) => spent.get(origin) >= BUDGET;
  const { wrap } = __rorqualPage;

  // It lasts through the promises that the timer resolves, up to the next task.
  function enterBackground() {
    isBackground = true;
    scheduler.postTask(() => (isBackground = false), { priority: "user-blocking" });
  }

  function watchTimers(set, clear, kind, costOf) {
    const repeats = set === "setInterval";
    wrap(window, set, (original, self, [callback, ...rest]) => {
      if (typeof callback !== "function") return original.call(self, callback, ...rest);
      const cost = costOf(rest[0]);
      const origin = new Error().stack + Math.round(Math.log2(cost)); // A framework's own frames can fill the stack.
      const id = original.call(self, function (...values) {
        if (__rorqualPage.isHalted) return undefined;
        if (!repeats) timers.delete(kind + id);
        if (isAwaited(timer)) hasActed = true;
        else enterBackground();
        spent.set(origin, (spent.get(origin) ?? 0) + cost);
        fired.add(origin);
        return callback.apply(this, values);
      }, ...rest);
      const timer = { origin, isLong: cost > (repeats ? BUDGET : LONGEST_DELAY), isOwed: !repeats && !isSpent(origin) };
      timers.set(kind + id, timer);
      return id;
    });
    wrap(window, clear, (original, self, [id]) => {
      timers.delete(kind + id);
      return original.call(self, id);
    });
  }
  const isAwaited = (timer) => !timer.isLong && (timer.isOwed || !isSpent(timer.origin));
  const delayOf = (delay) => Math.max(Number(delay) || 0, LEAST_COST);
  watchTimers("setTimeout", "clearTimeout", "timer", delayOf);
  watchTimers("setInterval", "clearInterval", "timer", delayOf);
  watchTimers("requestAnimationFrame", "cancelAnimationFrame", "frame", () => FRAME_COST);
  watchTimers("requestIdleCallback", "cancelIdleCallback", "idle", () => FRAME_COST);

  // Gives the function that ends the work. What a poll's answer starts is background too.
  function begin(isPoll) {
    const kind = isPoll ? "polls" : "awaited";
    let isOpen = true;
    open[kind]++;
    return () => {
      if (!isOpen) return;
      isOpen = false;
      open[kind]--;
      if (isPoll) enterBackground();
      else hasActed = true;
    };
  }

  // A long poll needs no timer: it asks for the same thing again and again.
  function isRepeated(url, body) {
    const key = `${url?.url ?? url} ${typeof body === "string" ? body : ""}`;
    sent.set(key, (sent.get(key) ?? 0) + 1);
    return sent.get(key) > REPEATS;
  }

  function watchPromises(owner, names, isPoll = () => false) {
    for (const name of names)
      wrap(owner, name, (original, self, values) => {
        const promise = original.apply(self, values);
        return promise.finally(begin(isBackground || isPoll(...values)));
      });
  }
  watchPromises(window, ["fetch"], (url, options) => isRepeated(url, options?.body));
  watchPromises(Response.prototype, ["arrayBuffer", "blob", "bytes", "json", "text"]);
  watchPromises(Blob.prototype, ["arrayBuffer", "bytes", "text"]);
  watchPromises(window.CacheStorage?.prototype, ["open", "match"]);
  watchPromises(WebAssembly, ["compile", "compileStreaming", "instantiate", "instantiateStreaming"]);
  watchPromises(window.SubtleCrypto?.prototype, ["decrypt", "deriveBits", "deriveKey", "digest", "importKey"]);

  const addresses = new WeakMap();
  wrap(XMLHttpRequest.prototype, "open", (original, request, values) => {
    addresses.set(request, values[1]);
    return original.apply(request, values);
  });
  wrap(XMLHttpRequest.prototype, "send", (original, request, values) => {
    original.apply(request, values);
    if (request.readyState === XMLHttpRequest.DONE) return;
    request.addEventListener("loadend", begin(isBackground || isRepeated(addresses.get(request), values[0])));
  });
  wrap(IDBFactory.prototype, "open", (original, self, values) => {
    const request = original.apply(self, values);
    const end = begin(isBackground);
    for (const event of ["success", "error", "blocked"]) request.addEventListener(event, end);
    return request;
  });
  wrap(IDBDatabase.prototype, "transaction", (original, self, values) => {
    const transaction = original.apply(self, values);
    const end = begin(isBackground);
    for (const event of ["complete", "abort"]) transaction.addEventListener(event, end);
    return transaction;
  });

  // A worker need not answer, so its answer is awaited only as long as a timer would be.
  wrap(Worker.prototype, "postMessage", (original, worker, values) => {
    original.apply(worker, values);
    const end = begin(isBackground);
    for (const event of ["message", "error"]) worker.addEventListener(event, end, { once: true });
    setTimeout(end, LONGEST_DELAY);
  });

  // React and others cut a long drawing into tasks with these.
  for (const [owner, name] of [[MessagePort.prototype, "postMessage"], [window, "postMessage"], [ReadableStreamDefaultReader.prototype, "read"]])
    wrap(owner, name, (original, self, values) => {
      hasActed ||= !isBackground;
      return original.apply(self, values);
    });

  function hasGrown() {
    const roots = __rorqualDom.roots();
    const elements = roots.reduce((sum, root) => sum + root.querySelectorAll("*").length, 0);
    const text = roots.reduce((sum, root) => sum + root.textContent.length, 0);
    const result = elements > largest.elements || text > largest.text;
    largest.elements = Math.max(largest.elements, elements);
    largest.text = Math.max(largest.text, text);
    return result;
  }

  Object.defineProperty(window, "__rorqualPending", {
    value: {
      // Waits for a frame, in which observers and scroll handlers run, and for the tasks that were queued by then.
      async look() {
        await new Promise((resolve) => {
          // A hidden page has no frames. Nor will one ever have any that stopped in its head, as by trying to leave.
          const isBodiless = !document.body && document.readyState === "complete";
          const fallback = setTimeout(resolve, isBodiless ? 0 : 1000);
          requestAnimationFrame(() => {
            clearTimeout(fallback);
            setTimeout(resolve);
          });
        });
        const isGrowing = hasGrown();
        if (isGrowing) fired.forEach((origin) => spent.delete(origin));
        fired.clear();
        const isLoading = document.readyState !== "complete";
        const isBusy = isGrowing || isLoading || hasActed || open.awaited > 0 || [...timers.values()].some(isAwaited);
        hasActed = false;
        const isBlank = largest.elements < FEW_ELEMENTS && __rorqualDom.roots().length === 1 && !document.body?.innerText.trim();
        return { isBusy, isBlank, awaited: open.awaited, polls: open.polls };
      },
      // What a scroll sets off is new work, though the same lines have run before. Clocks stay what they are.
      renew() {
        const running = new Set([...timers.values()].map((timer) => timer.origin));
        for (const origin of spent.keys()) if (!running.has(origin) && !open.polls) spent.delete(origin);
      },
    },
  });
})();
