// Every page works without this. It adds a key for search, and keeps live parts current.
"use strict";

addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input, textarea, select") && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    document.querySelector("[name=q]").focus();
  }
});

async function refresh() {
  if (!document.hidden) {
    const response = await fetch(location.origin + "/").catch(() => null);
    const fresh = response?.ok && new DOMParser().parseFromString(await response.text(), "text/html");
    document.getElementById("offline").hidden = Boolean(fresh);
    for (const part of fresh ? document.querySelectorAll("[data-live]") : []) {
      const next = fresh.getElementById(part.id);
      if (next && next.innerHTML !== part.innerHTML) replace(part, next);
    }
  }
  setTimeout(refresh, 1000);
}

// The keyboard's focus stays on the same link or button.
function replace(part, next) {
  const key = (element) => element.getAttribute("href") ?? element.getAttribute("formaction");
  const focused = part.contains(document.activeElement) && key(document.activeElement);
  part.replaceChildren(...next.childNodes);
  if (focused) [...part.querySelectorAll("a, button")].find((each) => key(each) === focused)?.focus({ preventScroll: true });
}

if (document.querySelector("[data-live]")) setTimeout(refresh, 1000);
