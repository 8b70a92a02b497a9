// Runs before the page's scripts. It finds the controls, presses those that it is told to, and keeps what a press takes away.
(() => {
  const { Element, Map, MouseEvent, PointerEvent, Set, Text, WeakSet, navigation } = window; // A page may use these names for its own.
  const { keepRow, keepShown, isHidden, roots, rootOf, snapshot, write, writeRow } = __rorqualDom;
  const CONTROL = "button, a, summary, input[type=button], [role=button], [role=tab], [aria-expanded], [onclick]";
  const ROW = "li, tr, p, dt, dd, h1, h2, h3, h4, h5, h6, pre, article, section, figure, div";
  const LONGEST_LABEL = 200;
  const LONGEST_COUNTER = 40;
  const LONGEST_PLACEHOLDER = 40; // A `details` with more has its content already.
  const LEAST_LIST = 3;
  const controls = [];
  const described = new WeakSet();
  const seen = new Set(); // Every text, link and picture that the page has shown.
  const kept = new Set(); // Those of them that it has lost.
  const taken = []; // The rows that presses have removed or reused.
  let before = null; // The page as it was before the last press.
  let home = null; // Its address before the first.
  let frozen = null; // The page as it was before a press turned it into another.

  // A form's own `children` may be a field of that name.
  const children = Object.getOwnPropertyDescriptor(Element.prototype, "children").get;
  const childrenOf = (element) => (element ? [...children.call(element)] : []);
  const parentOf = (node) => node.parentElement ?? node.getRootNode().host;
  const around = (element, selector) => element && (element.closest(selector) ?? around(element.getRootNode().host, selector));
  const textOf = (element) => (element.textContent.trim() || (element.getRootNode().host?.textContent ?? "")).replace(/\s+/g, " ").trim();
  const isPointed = (element) => element && getComputedStyle(element).cursor === "pointer";
  const isLink = (element) => /^\s*(?!#[\w-]*$|#!$|javascript:)\S/i.test(element.getAttribute("href") ?? "");
  const isUsable = (element) => element.isConnected && !element.matches(":disabled, [aria-disabled=true]") && element.checkVisibility();

  function isControl(element) {
    if (element.localName === "summary") return textOf(element.parentElement ?? element).length < textOf(element).length + LONGEST_PLACEHOLDER;
    if (element.matches(CONTROL)) return !isLink(element);
    // Many an app makes a button of any element, and shows that only by the cursor.
    return element.matches("div, span, li, dt, h2, h3, h4") && isPointed(element) && !isPointed(parentOf(element)) && !around(element, CONTROL) && !element.querySelector(CONTROL);
  }

  // Whether it comes right after a run of like elements.
  function followsList(element) {
    for (let level = 0; level < 3 && !element.previousElementSibling && element.parentElement; level++) element = element.parentElement;
    const isList = (rows) => rows.length >= LEAST_LIST && rows.slice(-LEAST_LIST).every((row) => row.localName === rows.at(-1).localName && !row.matches("button"));
    const siblings = childrenOf(element.parentElement);
    let list = element.previousElementSibling;
    while (childrenOf(list).length > 0 && childrenOf(list).length < LEAST_LIST) list = childrenOf(list).at(-1);
    return isList(siblings.slice(0, siblings.indexOf(element))) || isList(childrenOf(list));
  }

  function standsAlone(control) {
    const wrapper = childrenOf(control.parentElement).length === 1 ? control.parentElement : control;
    return ![wrapper.previousElementSibling, wrapper.nextElementSibling].some((each) => each?.matches(CONTROL) || (wrapper !== control && each?.localName === wrapper.localName && each.querySelector(`:scope > :is(${CONTROL}):only-child`)));
  }

  function isInPager(control) {
    const row = [control.parentElement, control.parentElement?.parentElement].find((each) => each && /1\s*2/.test(each.textContent));
    return Boolean(row) && (followsList(row) || followsList(childrenOf(row).find((each) => each.matches(CONTROL)) ?? row) || Boolean(around(row, "[class*=pag i], [aria-label*=pag i]")));
  }

  function hasPanel(control) {
    const next = control.nextElementSibling ?? control.parentElement?.nextElementSibling;
    const isShut = next && !next.matches(`${CONTROL}, script, style, br, hr`) && (!next.checkVisibility() || !next.textContent.trim());
    return control.matches("[aria-controls], [data-bs-target], [data-target]") || Boolean(isShut);
  }

  function factsOf(element) {
    const attributes = Object.fromEntries([...element.attributes].map(({ name, value }) => [name, value.slice(0, LONGEST_LABEL)]));
    if (element.localName === "summary") attributes["aria-expanded"] = String(Boolean(element.parentElement?.open));
    return {
      text: (element.value && element.localName === "input" ? element.value : textOf(element)).slice(0, LONGEST_LABEL),
      attributes,
      context: [parentOf(element), parentOf(parentOf(element) ?? element)].map((each) => each?.getAttribute("class") ?? "").join(" ").slice(0, LONGEST_LABEL),
      submits: Boolean(element.form) && element.type !== "button",
      is_in_form: Boolean(around(element, "form")),
      is_in_dialog: Boolean(around(element, "dialog, [role=dialog], [role=alertdialog], [role=menu]")),
      is_in_menu_bar: Boolean(around(element, "nav, header, [role=navigation]")),
      is_in_heading: Boolean(around(element, "h1, h2, h3, h4, h5, h6, dt, summary")),
      has_panel: hasPanel(element),
      follows_list: standsAlone(element) && followsList(element),
      is_in_pager: /^\d+$/.test(textOf(element)) && isInPager(element),
    };
  }

  function newControls() {
    const fresh = roots().flatMap((root) => [...root.querySelectorAll("*")].filter((each) => !described.has(each)));
    const candidates = new Set(fresh.filter(isControl));
    // One that is hidden or disabled may be of use later.
    const found = [...candidates].filter((each) => isUsable(each));
    for (const element of fresh) if (!candidates.has(element)) described.add(element);
    for (const element of found) described.add(element);
    return found.map((element) => [controls.push(element) - 1, factsOf(element)]);
  }

  // What a reader gets from one node, by the page as it is or as a snapshot has it.
  function atomOf(node, view) {
    if (node instanceof Text) return view.parents.get(node).matches?.("script, style, noscript") ? "" : view.values.get(node).trim();
    return view.values.get(node)?.[1] ?? "";
  }

  function atomsOf(view) {
    return new Map([...view.values.keys()].map((node) => [node, atomOf(node, view)]).filter(([, atom]) => atom));
  }

  function press(number) {
    const control = controls[number];
    if (!isUsable(control) || control.matches("[aria-selected=true], details[open] > summary")) return false;
    home ??= location.href;
    __rorqualScrolling.collect();
    __rorqualPending.renew();
    const view = snapshot();
    before = { control, view, address: location.href, entry: navigation.currentEntry?.key, routes: new Set(__rorqualPage.routes) };
    before.shown = [...view.children.keys()].filter((node) => node.nodeType === 1 && !isHidden(node));
    for (const atom of atomsOf(view).values()) seen.add(atom);
    const options = { bubbles: true, cancelable: true, composed: true, view: window, pointerType: "mouse", isPrimary: true };
    for (const [kind, type] of [[PointerEvent, "pointerdown"], [MouseEvent, "mousedown"], [PointerEvent, "pointerup"], [MouseEvent, "mouseup"], [MouseEvent, "click"]])
      control.dispatchEvent(new kind(type, { ...options, detail: 1 }));
    return true;
  }

  // The element to keep for a node that is lost: the outermost that was removed, or else the row that was reused.
  function rowOf(node, { parents }) {
    const chain = [];
    for (let each = node; each; each = parents.get(each)) chain.push(each);
    const removed = chain.findLast((each) => !each.isConnected && each.nodeType === 1);
    const row = chain.find((each) => each.matches?.("li, tr")) ?? chain.find((each) => each.matches?.(ROW));
    return removed && (removed.matches(ROW) || !row?.isConnected || !row.matches("li, tr")) ? removed : row;
  }

  const shapeOf = (atom) => atom.replace(/\d+/g, "0");
  const isBeside = (row, rows) => rows.has(row.previousElementSibling) || rows.has(row.nextElementSibling);

  function lostRows(present) {
    const { view, control } = before;
    const isOfControl = (node) => node && (node === control || isOfControl(view.parents.get(node)));
    const lost = [...atomsOf(view)].filter(([node, atom]) => !present.has(atom) && !kept.has(atom) && !isOfControl(node));
    const rows = Map.groupBy(lost, ([node]) => rowOf(node, view));
    rows.delete(undefined);
    const isInside = (node) => node && (rows.has(node) || isInside(view.parents.get(node)));
    const shapes = new Set([...present].map(shapeOf));
    // A line such as "Showing 10 of 50" stays where it is, and is the only one there that changes.
    const isCounter = (row) =>
      row.isConnected && textOf(row).length < LONGEST_COUNTER && rows.get(row).every(([, atom]) => shapes.has(shapeOf(atom))) && !isBeside(row, rows);
    for (const [, atom] of lost) kept.add(atom);
    return [...rows].filter(([row]) => !isInside(view.parents.get(row)) && !isCounter(row));
  }

  function outcome() {
    const present = new Set(atomsOf(snapshot()).values());
    const hasRevealed = [...present].some((atom) => !seen.has(atom));
    const rows = lostRows(present);
    const hasMoved = location.href.replace(/#[\w-]*$/, "") !== before.address.replace(/#[\w-]*$/, "");
    if (hasMoved && (rows.length || (frozen && hasRevealed))) {
      // It is another page now, which gets its own tab. The other controls may lead to more.
      frozen ??= before.view;
      __rorqualPage.routes.add(location.href);
      const goesBack = navigation.currentEntry?.key !== before.entry;
      if (goesBack) history.back();
      return { hasRevealed: false, goesBack };
    }
    if (frozen) return { hasRevealed: false, goesBack: false };
    for (const route of __rorqualPage.routes) if (!before.routes.has(route)) __rorqualPage.routes.delete(route);
    for (const [row, atoms] of rows) {
      const list = before.view.parents.get(row);
      taken.push({ row, list, siblings: before.view.children.get(list), html: writeRow(row, before.view), atoms });
    }
    before.shown.filter(isHidden).forEach(keepShown);
    return { hasRevealed, goesBack: false };
  }

  // A row that a later press has brought back is not written twice.
  function writeAll() {
    const present = new Set(taken.length ? atomsOf(frozen ?? snapshot()).values() : []);
    const rows = new Set(taken.map(({ row }) => row));
    for (const { row, list, siblings, html, atoms } of taken.splice(0)) {
      const stays = (node) => node.nodeType === 1 && node.parentNode === list && !rows.has(node);
      if (atoms.some(([, atom]) => !present.has(atom))) keepRow(list, html, siblings.slice(0, siblings.indexOf(row)).findLast(stays));
    }
    return write(document.documentElement, frozen);
  }

  // No press may send a form, not even by GET.
  addEventListener("submit", (event) => home && event.preventDefault(), true);
  for (const name of ["submit", "requestSubmit"])
    __rorqualPage.wrap(HTMLFormElement.prototype, name, (original, form, values) => (home ? undefined : original.apply(form, values)));

  Object.defineProperty(window, "__rorqualPressing", {
    value: { newControls, press, outcome, address: () => home ?? location.href, write: writeAll },
  });
})();
