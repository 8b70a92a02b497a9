"""A single-page app. Every route has the same empty HTML, and all text and links come from a script."""

import json
import re

from rorqual.lab.messages import NOT_FOUND, Reply, Request, redirect
from rorqual.lab.words import prose

_NOTES = [f"/note/{number}" for number in range(3)]
ROUTES = [*_NOTES, "/welcome"]

_SHELL = '<!doctype html><title>Loading</title><div id="app"></div><script src="/app.js"></script>'
_SCRIPT = """
const app = document.getElementById("app");
const add = (tag, fields, to = app) => to.appendChild(Object.assign(document.createElement(tag), fields));
const get = async path => (await fetch(path)).json();

async function feed(batch) {
  const {notes, next} = await get("/api/feed?batch=" + batch);
  for (const href of notes) add("a", {href, textContent: href}, add("p", {style: "height: 900px"}));
  if (next) new IntersectionObserver(([end], observer) => {
    if (end.isIntersecting) { observer.disconnect(); feed(next); }
  }).observe(add("hr"));
}

get("/api/view" + location.pathname).then(({title, text}) => {
  document.title = title;
  add("h1", {textContent: title});
  add("p", {textContent: text});
  if (location.pathname == "/") {
    history.pushState(null, "", "/welcome");
    feed(0);
  }
});
"""


def text_at(route: str) -> str:
    return prose(("app", route), 60)


def answer(request: Request) -> Reply:
    """The notes are listed as the front page is scrolled, and only `pushState` names /welcome."""
    target = request.target
    if target in ("/", *ROUTES):
        return Reply(_SHELL)
    if target == "/app.js":
        return redirect("/app-1.js")
    if target == "/app-1.js":
        return Reply(_SCRIPT, content_type="text/javascript")
    if (route := target.removeprefix("/api/view")) in ("/", *ROUTES):
        return _json(title=f"App {route}", text=text_at(route))
    if match := re.fullmatch(r"/api/feed\?batch=(\d)", target):
        batch = int(match[1])
        return _json(notes=_NOTES[batch : batch + 1], next=batch + 1 if batch + 1 < len(_NOTES) else None)
    return NOT_FOUND


def _json(**fields: object) -> Reply:
    return Reply(json.dumps(fields), content_type="application/json")
