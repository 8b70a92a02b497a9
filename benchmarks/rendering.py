"""Rendering beside plain Playwright with four tabs, on an app of 100 pages with no delay.

Each page is an empty shell, whose script fetches its text and links. It exits 1 if a crawler misses a page's text.
"""

import argparse
import json
import statistics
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


def run_once(name, truth):
    with tempfile.TemporaryDirectory() as folder:
        if name == "rorqual":
            cost = measure([sys.executable, "-m", "rorqual", "crawl", SEED, "-d", "crawl", "--quiet"], cwd=folder)
            with rorqual.Collection(Path(folder, "crawl")) as collection:
                found = " ".join(page.content.text for page in collection.pages(ok=True) if page.content)
        else:
            cost = measure([sys.executable, Path(__file__).with_name("with_playwright.py"), SEED, name], cwd=folder)
            found = Path(folder, "pages.jsonl").read_text()
    if missing := [text for text in truth if text not in found]:
        sys.exit(f"{name} missed the text of {len(missing)} pages.")
    return len(truth) / cost.seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=100)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--ways", nargs="*", choices=WAYS, default=list(WAYS), help="of using Playwright")
    arguments = parser.parse_args()
    if not manuals.NGINX:
        sys.exit("This needs Debian's packages: apt-get install nginx-light iproute2 chromium")
    confine()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        truth = build(Path(folder, "app"), arguments.pages)
        with manuals.nginx(Path(folder, "nginx"), [ADDRESS], f"log_not_found off; location /app/ {{ root {folder}; }}"):
            names = ["rorqual", *arguments.ways]
            runs = [{name: run_once(name, truth) for name in names} for _ in range(arguments.rounds)]
    print("| crawler | pages/s | Rorqual's ratio |\n|---|---|---|")
    print(f"| Rorqual | {statistics.median(run['rorqual'] for run in runs):.1f} | |")
    for way in arguments.ways:
        ratios = sorted(run["rorqual"] / run[way] for run in runs)
        spread = f"{statistics.median(ratios):.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f})"
        print(f"| Playwright that {WAYS[way]} | {statistics.median(run[way] for run in runs):.1f} | {spread} |")


if __name__ == "__main__":
    main()
