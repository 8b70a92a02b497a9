// Runs first in an archived page, and leads its absolute URLs into the archive. It guards nothing: the headers do.
(() => {
  const facts = JSON.parse(document.currentScript.dataset.replay);
  document.currentScript.remove();
  document.querySelector("script[type=importmap]")?.remove(); // Ours. It stays in force.

  const shell = parent;
  function report() {
    const current = facts.origin + location.pathname + location.search;
    shell.postMessage({ loaded: facts.url, current, hash: location.hash, leave: facts.leave }, facts.shell);
  }
  report();
  navigation.addEventListener("currententrychange", report);
  addEventListener("message", (event) => {
    if (event.source !== shell) return;
    event.stopImmediatePropagation();
    location.replace(location.href.split("#")[0] + event.data);
  });

  function parse(reference) {
    const url = URL.parse(reference, document.baseURI);
    return url && /^https?:$/.test(url.protocol) && url.origin !== facts.shell ? url : null;
  }

  const pathOf = (url) => url.pathname + url.search + url.hash;

  function move(reference) {
    const url = parse(reference);
    if (!url || url.origin === location.origin) return reference;
    // It was made from `location`, with another port or a name in front.
    if (url.hostname.endsWith(location.hostname)) {
      const original = new URL(facts.origin);
      url.hostname = url.hostname.replace(location.hostname, original.hostname);
      if (url.port === location.port) url.port = original.port;
      if (url.protocol === location.protocol) url.protocol = original.protocol;
    }
    return location.origin + (url.origin === facts.origin ? pathOf(url) : facts.elsewhere + url.href);
  }

  function moveFrame(reference) {
    const url = reference && parse(move(reference));
    if (!url) return reference;
    const path = pathOf(url);
    return facts.frames + (path.startsWith(facts.elsewhere) ? path.slice(facts.elsewhere.length) : facts.origin + path);
  }

  const moveInStyle = (text) => String(text).replace(/(?<=(?:url\(\s*["']?|@import\s*["']))(?:https?:)?\/\/[^\s"')]+/gi, move);
  const moveInTag = (tag) => tag.replace(/(?<=\s(?:src|href)\s*=\s*["']?)(?:https?:)?\/\/[^\s"'>]+/gi, move);

  function attribute(element, name, value) {
    if (name === "integrity") return "";
    if (name === "srcset") return String(value).replace(/(?<=^|[\s,])(?:https?:)?\/\/\S+/g, move);
    if (name === "src" && element instanceof HTMLIFrameElement) return moveFrame(value);
    if (name === "style") return moveInStyle(value);
    return ["src", "href", "xlink:href", "action", "poster"].includes(name) ? move(value) : value;
  }

  function wrap(owner, name, change) {
    owner[name] = new Proxy(owner[name], {
      apply: (original, self, given) => Reflect.apply(original, self, change(given, self)),
      construct: (original, given, kind) => Reflect.construct(original, change(given), kind),
    });
  }

  const moveAt = (place) => (given) => given.map((each, at) => (at === place && each ? move(each) : each));
  const moveRequest = (given) => (given[0] instanceof Request ? given : moveAt(0)(given));
  for (const name of ["fetch", "Request", "Worker", "EventSource"]) wrap(window, name, moveRequest);
  wrap(XMLHttpRequest.prototype, "open", moveAt(1));
  for (const name of ["pushState", "replaceState"]) wrap(History.prototype, name, moveAt(2));
  wrap(Element.prototype, "setAttribute", ([name, value], element) => [name, attribute(element, name, value)]);
  wrap(Element.prototype, "setAttributeNS", ([space, name, value], element) => [space, name, attribute(element, name, value)]);
  wrap(Document.prototype, "write", (given) => [given.join("").replace(/<(?:script|link)\s[^>]*>/gi, moveInTag)]);
  for (const name of ["insertRule", "replace", "replaceSync"]) {
    wrap(CSSStyleSheet.prototype, name, ([text, ...rest]) => [moveInStyle(text), ...rest]);
  }
  wrap(window, "FontFace", (given) => given.map((each, at) => (at === 1 && typeof each === "string" ? moveInStyle(each) : each)));

  for (const kind of ["Anchor", "Form", "IFrame", "Image", "Link", "Media", "Script", "Source", "Track", "Video"]) {
    const prototype = window[`HTML${kind}Element`].prototype;
    for (const name of ["src", "srcset", "href", "action", "poster", "integrity"]) {
      const original = Object.getOwnPropertyDescriptor(prototype, name);
      if (!original) continue;
      Object.defineProperty(prototype, name, {
        set(value) {
          original.set.call(this, attribute(this, name, value));
        },
      });
    }
  }

  // Markup and styles that a script wrote have passed none of the above.
  const WRITTEN = ":is(img, source, video, audio)[src*='//'], [srcset*='//'], [poster*='//'], :is(link, use, image)[*|href*='//'], [style*='//'], iframe[src], style";

  function mend(element) {
    for (const each of element.attributes) {
      const moved = each.name === "integrity" ? each.value : attribute(element, each.name, each.value);
      if (moved !== each.value) each.value = moved;
    }
    if (element.localName !== "style") return;
    for (const text of element.childNodes) {
      if (text.data && moveInStyle(text.data) !== text.data) text.data = moveInStyle(text.data);
    }
  }

  const observer = new MutationObserver((changes) => {
    for (const { target, addedNodes } of changes) {
      for (const node of [target, ...addedNodes]) if (node.matches?.(WRITTEN)) mend(node);
      for (const node of addedNodes) node.querySelectorAll?.(WRITTEN).forEach(mend);
    }
  });
  const watch = (root) => observer.observe(root, { childList: true, subtree: true, attributeFilter: ["style"] });
  watch(document);
  Element.prototype.attachShadow = new Proxy(Element.prototype.attachShadow, {
    apply(original, self, given) {
      const root = Reflect.apply(original, self, given);
      watch(root);
      return root;
    },
  });

  navigation.addEventListener("navigate", (event) => {
    const address = move(event.destination.url);
    if (address === event.destination.url || !event.cancelable) return;
    event.preventDefault();
    location.assign(address);
  });

  // The sandbox opens no other window.
  window.open = new Proxy(window.open, {
    apply(original, self, given) {
      const isWanted = given[0] && navigator.userActivation.isActive && window.event?.type === "click";
      return isWanted ? (location.assign(move(given[0])) ?? null) : Reflect.apply(original, self, given);
    },
  });
  function stayHere(event) {
    const element = event.composedPath().find((each) => each.matches?.("a, area, form"));
    if (element?.hasAttribute("target") || document.querySelector("base[target]")) element?.setAttribute("target", "_self");
  }
  addEventListener("click", stayHere, true);
  addEventListener("submit", stayHere, true);

  // Pages do without what is missing, but may fail on what is there and refused.
  delete window.RTCPeerConnection;
  delete window.webkitRTCPeerConnection;
  delete Navigator.prototype.serviceWorker;
})();
