// Runs before the page's scripts. It scrolls a screen at a time, as images and rows come only when they are in view,
// and keeps the rows that a list removes or reuses once they have gone past.
(() => {
  const LEAST_PANEL = 200;
  const SHORT_PAGE = 40; // In screens. One that is longer, and removes no rows, is crossed in this many steps.
  const STRIDE = 0.8; // In screens. A list may misjudge which of its rows are in view.
  const SCREENS_BEHIND = 4; // A list holds on to some rows that are out of view.
  const { Map, Set } = window; // A page may use these names for its own.
  const { rootOf, roots, keepRow, writeRow } = __rorqualDom;
  const ends = new Map(); // Where each panel ended as this pass began. A feed grows before its end is reached.
  const losesRows = new WeakSet();
  const watched = []; // The rows that were in view or just behind it before the last step, for each panel.
  let isObserved = false;

  // Where no script can notice scrolling, one jump does.
  IntersectionObserver.prototype.observe = new Proxy(IntersectionObserver.prototype.observe, {
    apply(original, self, values) {
      isObserved = true;
      return original.apply(self, values);
    },
  });
  EventTarget.prototype.addEventListener = new Proxy(EventTarget.prototype.addEventListener, {
    apply(original, self, values) {
      isObserved ||= values[0] === "scroll" || values[0] === "scrollend";
      return original.apply(self, values);
    },
  });
  const isNoticed = (panel) => isObserved || panel.onscroll || window.onscroll || document.onscroll;

  // An app often scrolls a panel, and not the window.
  function panels() {
    const elements = [document.documentElement, ...roots().flatMap((root) => [...root.querySelectorAll("*")])];
    return elements.filter((each) => each.clientHeight >= LEAST_PANEL && each.scrollHeight > each.clientHeight);
  }

  const topOf = (panel) => (panel === document.scrollingElement ? 0 : panel.getBoundingClientRect().top);
  const childrenOf = (element) =>
    [...(rootOf(element)?.childNodes ?? []), ...element.childNodes].filter((node) => node.nodeType === 1);
  const contentOf = (row) => (rootOf(row)?.textContent ?? "") + row.textContent + (row.querySelector("img")?.src ?? "");

  // A row is an outermost element that is less tall than the panel.
  function rowsNearTop(panel) {
    const top = topOf(panel);
    const height = panel.clientHeight;
    const rows = [];
    const pending = [{ element: panel, parents: [] }];
    while (pending.length) {
      const { element, parents } = pending.pop();
      const box = element.getBoundingClientRect();
      const isRow = element !== panel && box.height > 0 && box.height < height && element.scrollHeight < height;
      if (!isRow) {
        const chain = [element, ...parents];
        for (const child of childrenOf(element)) pending.push({ element: child, parents: chain });
      } else if (box.top < top + height && box.bottom > top - SCREENS_BEHIND * height) {
        rows.push({ element, parents, top: box.top - top, content: contentOf(element) });
      }
    }
    return rows.sort((one, other) => one.top - other.top);
  }

  function keepLostRows({ panel, rows }) {
    const changed = rows.filter((row) => !row.element.isConnected || contentOf(row.element) !== row.content);
    const present = new Map(); // What each list holds now. It may have drawn the same row anew.
    const reused = changed.filter((row) => row.element.isConnected);
    for (const row of changed) {
      const list = row.parents.find((parent) => parent.isConnected);
      const isClock = reused.length === 1 && reused[0] === row && contentOf(row.element).trim();
      if (!list || isClock || !row.content.trim()) continue;
      if (!present.has(list)) present.set(list, new Set([...list.querySelectorAll("*")].map(contentOf)));
      if (present.get(list).has(row.content)) continue;
      keepRow(list, row.html);
      losesRows.add(panel);
    }
  }

  function strideOf(panel) {
    const isPlain = panel.scrollTop > 2 * SCREENS_BEHIND * panel.clientHeight && !losesRows.has(panel);
    return Math.max(STRIDE * panel.clientHeight, isPlain ? panel.scrollHeight / SHORT_PAGE : 0);
  }

  // The last step must have settled.
  function collect() {
    watched.splice(0).forEach(keepLostRows);
  }

  // Says whether anything moved, and whether all that moved is now at its end.
  function step(isHurried) {
    collect();
    __rorqualPending.renew();
    let hasMoved = false;
    let isAtEnd = true;
    let skipsRows = false;
    let isWatched = false;
    for (const panel of panels()) {
      const before = panel.scrollTop;
      if (!ends.has(panel)) ends.set(panel, panel.scrollHeight);
      const isCareful = isNoticed(panel) && !isHurried;
      const stride = isCareful ? strideOf(panel) : panel.scrollHeight;
      const rows = isCareful ? rowsNearTop(panel) : [];
      panel.scrollTo({ top: before + stride, behavior: "instant" });
      const moved = panel.scrollTop - before;
      if (moved <= 0) continue;
      hasMoved = true;
      isWatched ||= Boolean(isNoticed(panel));
      isAtEnd &&= panel.scrollTop + panel.clientHeight >= Math.min(ends.get(panel), panel.scrollHeight) - 1;
      skipsRows ||= isHurried && losesRows.has(panel);
      watched.push({ panel, rows: rows.map((row) => ({ ...row, html: writeRow(row.element) })) });
    }
    if (isAtEnd) ends.clear();
    return { hasMoved, isAtEnd, isWatched, skipsRows };
  }

  Object.defineProperty(window, "__rorqualScrolling", { value: { step, collect } });
})();
