// Starts an archived page, and keeps the banner and the address true to what its frame shows.
const frame = document.querySelector("iframe");
const { root, url: opened, path, sandbox, modifier } = frame.dataset;
const banner = () => document.querySelector("#banner");
const isRoute = (hash) => /^#[/!]/.test(hash);

let timestamp = frame.dataset.timestamp;
let frameOrigin = null; // Set once scripts run.
let turn = 0;
const banners = new Map([[opened, banner()]]);

async function fetchBanner(url) {
  const answer = await fetch(`${root}/banner/${timestamp}/${encodeURIComponent(url)}`).catch(() => null);
  return answer?.ok ? new DOMParser().parseFromString(await answer.text(), "text/html").querySelector("#banner") : null;
}

function bannerOf(url) {
  if (!banners.has(url)) banners.set(url, fetchBanner(url));
  return banners.get(url);
}

// A script may have moved from the page that was loaded to a route. That is named if it has a capture of its own.
async function nameCapture(loaded, current, hash) {
  const mine = ++turn;
  const candidates = await Promise.all([...(isRoute(hash) ? [current + hash] : []), current].map(bannerOf));
  const found = candidates.find((each) => each?.hasAttribute("data-is-page")) ?? (await bannerOf(loaded));
  if (!found || mine !== turn) return false;
  const note = banner().querySelector("#scripts.faint");
  if (note) found.querySelector("#scripts").replaceWith(note.cloneNode(true));
  banner().replaceWith(found);
  const { url, timestamp: captured, title } = found.dataset;
  document.title = `${title} · Rorqual`;
  const address = `${root}/replay/${captured}${modifier}/${url.split("#")[0]}${hash}`;
  history.replaceState({ timestamp: frameOrigin && timestamp }, "", address);
  return true;
}

// What a browser says of its version is no proof that it obeys `Connection-Allowlist`.
async function isIsolated() {
  const probe = new Worker("/probe.js");
  const verdict = await new Promise((done) => {
    probe.onmessage = ({ data }) => done(data);
    probe.onerror = () => done(false);
  });
  probe.terminate();
  return verdict;
}

async function runScripts() {
  // After a reload the frame is on the host that it had, and so finds its storage again.
  const earlier = history.state?.timestamp;
  await nameCapture(opened, opened, location.hash);
  timestamp = earlier ?? banner().dataset.timestamp;
  frameOrigin = `${location.protocol}//${timestamp}.${location.host}`;
  frame.sandbox = sandbox;
  frame.src = frameOrigin + path + location.hash;

  // The sender is an archived script, so all that it can do is name a capture.
  addEventListener("message", ({ source, origin, data }) => {
    if (source !== frame.contentWindow || origin !== frameOrigin || !/^https?:\/\//.test(data?.loaded)) return;
    const hash = /^#/.test(data.hash) ? data.hash : "";
    if (data.leave) location.replace(`${root}/replay/${timestamp}/${encodeURIComponent(data.loaded)}${hash}`);
    else nameCapture(data.loaded, String(data.current), hash);
  });
  // An entry with no state is one whose fragment the user typed.
  addEventListener("hashchange", () => history.state || frame.contentWindow.postMessage(location.hash || "#", frameOrigin));
}

// The server never sees a fragment, so it is handed to the frame here.
async function showFragment() {
  if (!(await nameCapture(opened, opened, location.hash))) return;
  const { url, inert } = banner().dataset;
  frame.contentWindow.location.replace(inert + (url.includes("#") ? "" : location.hash || "#"));
}

async function start() {
  if (sandbox && (await isIsolated())) return runScripts();
  addEventListener("popstate", showFragment);
  if (sandbox) {
    const note = document.querySelector("#scripts");
    note.className = "faint";
    note.textContent = "Scripts are off, as this browser cannot keep them from the live Web.";
    showFragment();
  } else {
    // Not sooner, or two navigations of the frame would race.
    addEventListener("load", () => (location.hash ? showFragment() : nameCapture(opened, opened, "")));
  }
}

start();
