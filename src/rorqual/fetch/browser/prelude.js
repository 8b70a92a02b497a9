// Runs before the page's scripts. It makes a used tab look new, and notes where the page goes and whether it stores.
(() => {
  for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport", "SharedWorker"]) delete window[name];
  delete Navigator.prototype.serviceWorker;

  // A sandboxed page has no storage.
  if (window === top && origin !== "null") {
    localStorage.clear();
    sessionStorage.clear();
    window.name = "";
  }

  const wrap = (owner, name, apply) => {
    if (owner?.[name]) owner[name] = new Proxy(owner[name], { apply });
  };

  const routes = new Set();
  for (const name of ["pushState", "replaceState"])
    wrap(History.prototype, name, (original, self, values) => {
      original.apply(self, values);
      routes.add(location.href);
    });

  let hasStored = false;
  const stores = [[IDBFactory, "open"], [window.CacheStorage, "open"], [window.StorageManager, "getDirectory"], [window.CookieStore, "set"]];
  for (const [kind, name] of stores)
    wrap(kind?.prototype, name, (original, self, values) => {
      hasStored = true;
      return original.apply(self, values);
    });

  const cookie = Object.getOwnPropertyDescriptor(Document.prototype, "cookie");
  Object.defineProperty(Document.prototype, "cookie", {
    set(value) {
      hasStored = true;
      if (!page.isHalted) cookie.set.call(this, value);
    },
  });

  // A page that has been taken must not store anything as it goes, nor hold up the next.
  for (const type of ["beforeunload", "pagehide", "unload", "visibilitychange"])
    addEventListener(type, (event) => page.isHalted && event.stopImmediatePropagation(), true);

  const page = {
    wrap,
    routes,
    isHalted: false,
    // The page stays in its tab until the next comes. Its timers must cost nothing meanwhile.
    halt() {
      page.isHalted = true;
      return { hasStored };
    },
  };
  Object.defineProperty(window, "__rorqualPage", { value: page });
})();
