// Runs first in an archived page, and leads its absolute URLs into the archive. It guards nothing: the headers do.
(() => {
  const facts = JSON.parse(document.currentScript.dataset.replay);
  document.currentScript.remove();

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
    return location.origin + (url.origin === facts.origin ? pathOf(url) : facts.elsewhere + url.href);
  }

  function moveFrame(reference) {
    const url = reference && parse(move(reference));
    if (!url) return reference;
    const path = pathOf(url);
    return facts.frames + (path.startsWith(facts.elsewhere) ? path.slice(facts.elsewhere.length) : facts.origin + path);
  }

  function attribute(element, name, value) {
    if (name === "integrity") return "";
    if (name === "srcset") return String(value).replace(/(?<=^|[\s,])(?:https?:)?\/\/\S+/g, move);
    if (name === "src" && element instanceof HTMLIFrameElement) return moveFrame(value);
    return ["src", "href", "action", "poster"].includes(name) ? move(value) : value;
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

  // Markup that a script wrote has passed none of the above.
  new MutationObserver(() => {
    for (const element of document.querySelectorAll("img[src*='//'], iframe[src]")) {
      const written = element.getAttribute("src");
      if (attribute(element, "src", written) !== written) element.src = written;
    }
  }).observe(document, { childList: true, subtree: true });

  navigation.addEventListener("navigate", (event) => {
    const address = move(event.destination.url);
    if (address === event.destination.url || !event.cancelable) return;
    event.preventDefault();
    location.assign(address);
  });

  // The sandbox opens no other window.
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
