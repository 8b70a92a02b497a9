"""Rendering beside plain Playwright with four tabs, on an app of 100 pages; and what `auto` costs static sites.

Each page of the app is an empty shell, whose script fetches its text and links. It exits 1 if a crawler misses any.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import rorqual
from benchmarks import manuals
from benchmarks.confinement import confine
from benchmarks.measure import measure
from benchmarks.with_playwright import WAYS
from rorqual.lab.words import prose

ADDRESS = "127.0.0.1:8080"
SEED = f"http://{ADDRESS}/app/0.html"
CRAWL = [sys.executable, "-m", "rorqual", "crawl", "-d", "crawl"]
STATIC_COURSES = [("postgresql", []), ("python", []), ("suspect", []), ("suspect", ["--delay=0.01"])]
SHELL = """<!doctype html><title>App</title><link rel=stylesheet href=app.css><div id=app></div>
<script src=app.js></script>"""
STYLE = "body { font: 16px/1.5 sans-serif; max-width: 40em; margin: auto }"
SCRIPT = """fetch(location.pathname.replace(".html", ".json")).then(answer => answer.json()).then(page => {
  const texts = page.texts.map(text => `<p>${text}</p>`).join("");
  const links = page.links.map(number => `<li><a href=${number}.html>Page ${number}</a>`).join("");
  document.title = page.title;
  app.innerHTML = `<main><h1>${page.title}</h1>${texts}<ul>${links}</ul></main>`;
})"""


def build(folder, pages):
    """Returns each page's last paragraph."""
    folder.mkdir()
    (folder / "app.js").write_text(SCRIPT)
    (folder / "app.css").write_text(STYLE)
    truth = []
    for number in range(pages):
        texts = [prose((number, place)) for place in range(8)]
        links = [(10 * number + step) % pages for step in range(1, 11)]
        (folder / f"{number}.html").write_text(SHELL)
        (folder / f"{number}.json").write_text(json.dumps({"title": f"Page {number}", "texts": texts, "links": links}))
        truth.append(texts[-1])
    return truth


def build_suspect(folder):
    """The PostgreSQL manual, with a script and an empty place for comments on every page. No script fills it."""
    folder.mkdir()
    (folder / "site.js").write_text("document.body.className = 'scripted'")
    for path in manuals.MANUALS["postgresql"].iterdir():
        suspect = b"<div id=comments></div><script src=site.js></script></body>"
        (folder / path.name).write_bytes(path.read_bytes().replace(b"</body>", suspect))


def run_once(name, truth):
    with tempfile.TemporaryDirectory() as folder:
        if name == "rorqual":
            cost = measure([*CRAWL, SEED], cwd=folder, stderr=subprocess.DEVNULL)
            with rorqual.Collection(Path(folder, "crawl")) as collection:
                found = " ".join(page.content.text for page in collection.pages(ok=True) if page.content)
        else:
            cost = measure([sys.executable, Path(__file__).with_name("with_playwright.py"), SEED, name], cwd=folder)
            found = Path(folder, "pages.jsonl").read_text()
    if missing := [text for text in truth if text not in found]:
        sys.exit(f"{name} missed the text of {len(missing)} pages.")
    return len(truth) / cost.seconds


def spread(ratios):
    ratios = sorted(ratios)
    return f"{statistics.median(ratios):.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f})"


def race(truth, ways, rounds):
    runs = [{name: run_once(name, truth) for name in ("rorqual", *ways)} for _ in range(rounds)]
    print("| crawler | pages/s | Rorqual's ratio |\n|---|---|---|")
    print(f"| Rorqual | {statistics.median(run['rorqual'] for run in runs):.1f} | |")
    for way in ways:
        rate = statistics.median(run[way] for run in runs)
        print(f"| Playwright that {WAYS[way]} | {rate:.1f} | {spread(run['rorqual'] / run[way] for run in runs)} |")


def time_of(folder_name, flags, mode):
    with tempfile.TemporaryDirectory() as folder:
        seed = f"http://{ADDRESS}/{folder_name}/index.html"
        return measure([*CRAWL, seed, f"--render={mode}", *flags], cwd=folder, stderr=subprocess.DEVNULL).seconds


def cost_of_auto(rounds):
    print("\n| static site | seconds with `never` | time with `auto` |\n|---|---|---|")
    for name, flags in STATIC_COURSES:
        orders = (("auto", "never") if number % 2 else ("never", "auto") for number in range(rounds))
        runs = [{mode: time_of(name, flags, mode) for mode in order} for order in orders]
        seconds = statistics.median(run["never"] for run in runs)
        ratios = spread(run["auto"] / run["never"] for run in runs)
        print(f"| {' '.join([name, *flags])} | {seconds:.2f} | {ratios} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=100)
    parser.add_argument("--rounds", type=int, default=5, help="of the app; 0 leaves it out")
    parser.add_argument("--static-rounds", type=int, default=11, help="0 leaves the static sites out")
    parser.add_argument("--ways", nargs="*", choices=WAYS, default=list(WAYS), help="of using Playwright")
    arguments = parser.parse_args()
    if not manuals.is_installed():
        sys.exit(f"This needs Debian's packages: apt-get install chromium iproute2 {manuals.PACKAGES}")
    confine()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        truth = build(Path(folder, "app"), arguments.pages)
        build_suspect(Path(folder, "suspect"))
        directives = f"log_not_found off; location ~ ^/(app|suspect)/ {{ root {folder}; }}"
        with manuals.nginx(Path(folder, "nginx"), [ADDRESS], directives):
            if arguments.rounds:
                race(truth, arguments.ways, arguments.rounds)
            if arguments.static_rounds:
                cost_of_auto(arguments.static_rounds)


if __name__ == "__main__":
    main()
