// Runs before the page's scripts, and writes the DOM as HTML, with all that `outerHTML` leaves out. It changes nothing.
(() => {
  const { Comment, Element, Map, Node, Set, Text } = window; // A page may use these names for its own.
  const MOST_REPEATED = 1_000_000; // Each instance of a component has the same styles, which would crowd out the text.
  const closedRoots = new WeakMap();
  const lostRows = new WeakMap(); // The HTML of the rows that each list has removed from its start.
  const rowsAfter = new WeakMap(); // And of those that stood after an element.
  const shown = new WeakSet(); // Panels that a press has hidden.
  const inert = document.implementation.createHTMLDocument(""); // A copy made here runs and loads nothing.
  const OPAQUE = new Set(["script", "noscript", "template", "iframe", "noembed", "noframes", "xmp"]);
  const childNodes = Object.getOwnPropertyDescriptor(Node.prototype, "childNodes").get; // A form's own may be a field.
  const ADDRESSES = { __proto__: null, a: "href", img: "src" };
  const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  const keepRoot = (root) => void closedRoots.set(root.host, root);
  const rootOf = (element) => element.shadowRoot ?? closedRoots.get(element);

  Element.prototype.attachShadow = new Proxy(Element.prototype.attachShadow, {
    apply(original, host, values) {
      const root = original.apply(host, values);
      keepRoot(root);
      return root;
    },
  });

  function roots() {
    const found = document.documentElement ? [document.documentElement] : [];
    for (const root of found)
      for (const element of root.querySelectorAll("*")) if (rootOf(element)) found.push(rootOf(element));
    return found;
  }

  const rulesOf = (sheet) => [...sheet.cssRules].map((rule) => rule.cssText).join("\n").replace(/<\/(?=style)/gi, "<\\/");

  // The source is kept unless a script has changed the rules, as it has what only other browsers understand.
  function styleText(element) {
    const parsed = new CSSStyleSheet();
    parsed.replaceSync(element.textContent);
    const own = { cssRules: [...element.sheet.cssRules].filter((rule) => !(rule instanceof CSSImportRule)) };
    return rulesOf(parsed) === rulesOf(own) ? element.innerHTML : rulesOf(element.sheet);
  }

  function adoptedStyle(sheet) {
    const style = inert.createElement("style");
    if (sheet.media.length) style.media = sheet.media.mediaText;
    style.textContent = rulesOf(sheet);
    return style.outerHTML;
  }

  // Gives the function that writes a style, unless it is one repeat too many.
  function styleWriter() {
    const written = new Map();
    let repeated = 0;
    return (key, make) => {
      if (!written.has(key)) return written.set(key, make()).get(key);
      repeated += written.get(key).length;
      return repeated > MOST_REPEATED ? "" : written.get(key);
    };
  }

  const isHidden = (element) =>
    element.hasAttribute("hidden") || element.getAttribute("aria-hidden") === "true" || element.style?.display === "none";

  // The tree with its texts and addresses, which `write` can take in place of the page as it has become.
  function snapshot() {
    const view = { children: new Map(), parents: new Map(), values: new Map() };
    const pending = [document.documentElement];
    while (pending.length) {
      const node = pending.pop();
      if (node instanceof Text) view.values.set(node, node.data);
      const name = ADDRESSES[node.localName];
      if (name && node.hasAttribute(name)) view.values.set(node, [name, node.getAttribute(name)]);
      if (node instanceof Text || node instanceof Comment) continue;
      const children = [...childNodes.call(node)];
      view.children.set(node, children);
      for (const child of [...children, ...(rootOf(node) ? [rootOf(node)] : [])].reverse()) {
        view.parents.set(child, node);
        pending.push(child);
      }
    }
    return view;
  }

  function tagsOf(element, view) {
    const copy = inert.importNode(element);
    if (view?.values.has(element)) copy.setAttribute(...view.values.get(element));
    if (shown.has(element)) {
      copy.removeAttribute("hidden");
      copy.removeAttribute("aria-hidden");
      if (copy.style?.display === "none") copy.style.display = "";
    }
    return copy.outerHTML;
  }

  function write(top, view, styled = styleWriter(), withLostRows = true) {
    const adoptedStyles = (root) =>
      root.adoptedStyleSheets.map((sheet) => (sheet.disabled ? "" : styled(sheet, () => adoptedStyle(sheet)))).join("");
    const parts = [];
    const pending = [top]; // Nodes, and HTML that is ready. A page can nest deeper than the call stack.
    const pushChildren = (parent) => {
      for (const child of [...(view?.children.get(parent) ?? childNodes.call(parent))].reverse())
        pending.push((rowsAfter.get(child) ?? []).join(""), child);
      if (withLostRows || !parent.isConnected) pending.push((lostRows.get(parent) ?? []).join(""));
    };
    while (pending.length) {
      const node = pending.pop();
      if (typeof node === "string") parts.push(node);
      else if (node instanceof Text) parts.push(escaped(view?.values.get(node) ?? node.data));
      else if (node instanceof Comment) parts.push(`<!--${node.data}-->`);
      else if (!(node instanceof Element)) continue;
      else if (OPAQUE.has(node.localName) || (node.localName === "style" && !node.sheet)) parts.push(node.outerHTML);
      else {
        const tags = tagsOf(node, view);
        const cut = tags.length - (/<\/[^<>"]+>$/.exec(tags)?.[0].length ?? 0); // A void element has no end tag.
        parts.push(tags.slice(0, cut));
        pending.push(tags.slice(cut));
        if (node instanceof HTMLStyleElement) {
          const text = styleText(node);
          pending.push(styled(text, () => text));
          continue;
        }
        if (node === document.body) pending.push(adoptedStyles(document)); // They come last in the cascade.
        pushChildren(node);
        const root = rootOf(node);
        if (root) {
          pending.push("</template>", adoptedStyles(root));
          pushChildren(root);
          pending.push(`<template shadowrootmode="${root.mode}">`);
        }
      }
    }
    return parts.join("");
  }

  const rowStyles = styleWriter();
  const writeRow = (row, view) => write(row, view, rowStyles, false); // What it has lost stays where it is.

  function keepRow(list, html, after) {
    const [rows, place] = after ? [rowsAfter, after] : [lostRows, list];
    if (!rows.has(place)) rows.set(place, []);
    rows.get(place).push(html);
  }

  const keepShown = (element) => shown.add(element);
  Object.defineProperty(window, "__rorqualDom", {
    value: { roots, rootOf, isHidden, snapshot, keepRoot, keepRow, keepShown, write, writeRow },
  });
})();
