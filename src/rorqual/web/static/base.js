// Every page works without this. It adds a key for search, and keeps live parts current.
"use strict";

addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input, textarea, select") && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    document.querySelector("[name=q]")?.focus();
  }
});

// The second click of a double click may land on the next page, or on a button that has taken the place of the first.
// This script is not deferred, so that no page is shown without this guard.
let hasFirstClick = false;
function ignoreSecondClick(event) {
  hasFirstClick ||= event.detail === 1;
  const isLeftOver = event.detail === 2 && !hasFirstClick;
  const sends = event.target.closest("button")?.form?.method === "post";
  if (isLeftOver || (sends && event.detail > 1) || repeatsSendingClick(event)) event.preventDefault();
  else if (sends && event.detail && event.type === "click") sessionStorage.sendingClick = JSON.stringify(clickOf(event));
}
addEventListener("mousedown", ignoreSecondClick); // It would move the focus.
addEventListener("click", ignoreSecondClick);

// The browser does not count a second tap, nor a second click after half a second.
function repeatsSendingClick(event) {
  const first = JSON.parse(sessionStorage.sendingClick ?? "null");
  const second = clickOf(event);
  if (!first || !event.detail || Math.abs(second.time - first.time) > 1000) return false;
  const distance = Math.hypot(second.x - first.x, second.y - first.y);
  return first.isTap ? distance < 20 : distance < 3 && second.label !== first.label;
}

function clickOf(event) {
  const label = event.target.closest("button")?.textContent;
  return { x: event.clientX, y: event.clientY, time: Date.now(), isTap: event.pointerType === "touch", label };
}

// Sending one form would drop what was typed into another.
const edited = new Set();
addEventListener("input", ({ target }) => target.form?.method === "post" && edited.add(target.form));
addEventListener("submit", (event) => {
  const hasOthers = [...edited].some((form) => form !== event.target && form.isConnected);
  if (hasOthers && !confirm("What you typed elsewhere on this page is not saved. Go on without it?")) event.preventDefault();
});

const viewOf = (page) => page.querySelector("[data-view]")?.dataset.view;
const isBehind = (page) => page.querySelector("[data-catching-up]");

async function refresh() {
  const response = await fetch(location.origin + location.pathname + location.search).catch(() => null);
  if (response?.status === 404) return location.reload(); // It says that the collection was renamed or deleted.
  const text = response?.ok && (await response.text().catch(() => null));
  const fresh = text && new DOMParser().parseFromString(text, "text/html");
  document.getElementById("offline")?.toggleAttribute("hidden", Boolean(fresh));
  // The start page becomes the crawl's page, for one.
  if (fresh && viewOf(fresh) !== viewOf(document)) return location.replace(location.pathname);
  // Not while a form is being filled in, which a reload would empty.
  const hasCaughtUp = fresh && isBehind(document) && !isBehind(fresh);
  if (hasCaughtUp && !document.activeElement.matches("input, select, textarea")) return location.reload();
  for (const part of fresh ? document.querySelectorAll("[data-live]") : []) {
    const next = fresh.getElementById(part.id);
    // A link that is replaced between a press and its release gets no click.
    if (next && next.innerHTML !== part.innerHTML && !part.matches(":active")) replace(part, next);
  }
  refreshLater();
}

// A hidden tab waits until it is looked at.
function refreshLater() {
  const whenShown = () => (document.hidden ? addEventListener("visibilitychange", whenShown, { once: true }) : refresh());
  setTimeout(whenShown, 1000);
}

// The keyboard's focus stays on the same link or button, or goes to the button that has taken its place.
function replace(part, next) {
  const key = (element) => element.id || (element.getAttribute("href") ?? element.getAttribute("formaction"));
  const focused = part.contains(document.activeElement) && key(document.activeElement);
  part.replaceChildren(...next.childNodes);
  if (!focused) return;
  const same = [...part.querySelectorAll("a, button")].find((each) => key(each) === focused);
  (same ?? part.querySelector("button"))?.focus({ preventScroll: true });
}

addEventListener("DOMContentLoaded", () => {
  if (document.querySelector("[data-live], [data-view]") || isBehind(document)) refreshLater();
});
