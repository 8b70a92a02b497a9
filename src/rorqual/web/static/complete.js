// Each search box offers the collection's own words, through the browser's list of suggestions.
"use strict";

for (const [number, box] of document.querySelectorAll("form[action$='/search'] [name=q]").entries()) {
  const list = Object.assign(document.createElement("datalist"), { id: `completions-${number}` });
  box.after(list);
  box.setAttribute("list", list.id);
  box.autocomplete = "off";
  let timer;
  box.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(complete, 120, box, list);
  });
}

async function complete(box, list) {
  const q = box.value;
  const response = await fetch(`${location.origin}${document.body.dataset.root}/api/complete?${new URLSearchParams({ q })}`).catch(() => null);
  const completions = response?.ok ? (await response.json()).completions : [];
  // An answer that comes late is for what the box no longer holds.
  if (box.value === q) list.replaceChildren(...completions.map((each) => new Option("", each)));
}
