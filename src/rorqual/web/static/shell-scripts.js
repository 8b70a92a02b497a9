// Starts an archived page's scripts, and keeps the banner and the address true to what the frame shows.
const frame = document.querySelector("iframe");
const { live, inert, sandbox, timestamp } = frame.dataset;
let shown = frame.dataset.url;

// What a browser says of its version is no proof that it obeys `Connection-Allowlist`.
const probe = new Worker("/probe.js");
probe.onmessage = ({ data: isIsolated }) => start(isIsolated);
probe.onerror = () => start(false);

function start(isIsolated) {
  probe.terminate();
  if (isIsolated) frame.sandbox = sandbox;
  else document.querySelector("#scripts").textContent = "Scripts are off, as this browser cannot keep them from the live Web.";
  frame.src = (isIsolated ? live : inert) + location.hash;
}

// The sender is an archived script, so all that it can do is name a capture.
addEventListener("message", async ({ source, origin, data }) => {
  if (source !== frame.contentWindow || origin !== new URL(live).origin || !/^https?:\/\//.test(data?.url)) return;
  const capture = `${timestamp}/${encodeURIComponent(data.url)}`;
  const hash = /^#/.test(data.hash) ? data.hash : "";
  if (data.leave) return location.replace(`/replay/${capture}${hash}`);
  if (data.url !== shown) {
    shown = data.url;
    const answer = await fetch(`/banner/${capture}`);
    const markup = await answer.text();
    if (!answer.ok || shown !== data.url) return;
    document.querySelector("#banner").outerHTML = markup;
  }
  const { address, title } = document.querySelector("#banner").dataset;
  document.title = `${title} · Rorqual`;
  history.replaceState("shown", "", address + hash);
});

// An entry with no state is one whose fragment the user typed.
addEventListener("hashchange", () => {
  if (!history.state) frame.contentWindow.postMessage(location.hash || "#", new URL(live).origin);
});
