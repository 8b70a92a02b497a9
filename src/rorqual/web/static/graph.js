// The graph works without this. It makes the slider live, and picks out the links of one node.
"use strict";

const timeForm = document.getElementById("time");
let isLoading = false;

// One request at a time; if the slider has moved on meanwhile, another follows.
async function followSlider() {
  if (isLoading) return;
  isLoading = true;
  const step = timeForm.elements.step.value;
  const address = `${timeForm.action}?${new URLSearchParams(new FormData(timeForm))}`;
  const text = await fetch(address).then((response) => response.text()).catch(() => "");
  const fresh = new DOMParser().parseFromString(text, "text/html");
  isLoading = false;
  if (!fresh.getElementById("drawing")) return timeForm.submit();
  for (const part of document.querySelectorAll("[data-timed]")) part.replaceChildren(...fresh.getElementById(part.id).childNodes);
  timeForm.elements.step.setAttribute("aria-valuetext", document.getElementById("moment").textContent);
  if (timeForm.elements.step.value !== step) followSlider();
  else history.replaceState(null, "", `?${address.split("?")[1]}`);
}

function pickOut(event) {
  const node = event.target.closest("[data-node]")?.dataset.node;
  document.querySelector(".graph").classList.toggle("picking", node !== undefined);
  for (const edge of document.querySelectorAll(".edge")) {
    edge.classList.toggle("out", edge.dataset.source === node);
    edge.classList.toggle("in", edge.dataset.target === node);
  }
}

if (timeForm) {
  timeForm.querySelector("button").hidden = true;
  timeForm.addEventListener("input", followSlider);
  for (const kind of ["mouseover", "focusin"]) document.body.addEventListener(kind, pickOut);
}
