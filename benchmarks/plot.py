"""Draw the figures of `race --json` as an SVG: a panel of bars for each round, each to its own scale.

python -m benchmarks.plot race.json -o docs/images/race.svg
"""

import argparse
import json
import math
import sys
from html import escape
from pathlib import Path

OURS = "rorqual"
NAMES = {
    OURS: "Rorqual",
    "pure Python": "pure",
    "scrapy": "Scrapy",
    "crawlee": "Crawlee",
    "postgresql": "PostgreSQL manual",
    "python": "Python manual",
    "real": "Real pages",
    "scripts": "with inline scripts",
    "once": "each once",
    "tls": "over TLS",
    "h2": "over TLS and HTTP/2",
}

WIDTH = 720
MARGIN = 20
LABELS = 76  # The room before a bar.
VALUES = 62  # The room after the longest bar.
HEADING = 28
ROW = 26
BAR = 18
GAP = 18

# A viewer's setting may differ from the page's theme, so the picture brings its own background.
STYLE = """
text { font: 14px system-ui, "Segoe UI", Helvetica, Arial, "DejaVu Sans", sans-serif; fill: #1f2328 }
.paper { fill: #fff; stroke: #d0d7de } .unit { fill: #59636e } .bar { fill: #9aa5b1 } .bar.ours { fill: #1f6f9f }
.heading, text.ours { font-weight: bold }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 }
  .paper { fill: #0d1117; stroke: #3d444d } .unit { fill: #9198a1 } .bar { fill: #59636e } .bar.ours { fill: #56b4e9 }
}
"""


def named(key):
    """`postgresql-tls` is "PostgreSQL manual, over TLS". What is not known stays as it is."""
    words = key.split("-")
    return ", ".join(NAMES[word] for word in words) if NAMES.keys() >= set(words) else key


def figure(rate):
    return f"{rate:,.0f}" if rate >= 10 else f"{rate:.1f}"


def text(words, x, y, kind="", anchor="start"):
    return f'<text class="{kind}" x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def panel(title, rates, top):
    yield text(title, MARGIN, top + 14, "heading")
    yield text("pages a second", WIDTH - MARGIN, top + 14, "unit", "end")
    left = MARGIN + LABELS
    scale = (WIDTH - MARGIN - VALUES - left) / (max(rates.values()) or 1)
    for row, crawler in enumerate(sorted(rates, key=rates.get, reverse=True)):
        y = top + HEADING + row * ROW
        length = max(1, rates[crawler] * scale)
        kind = "ours" if crawler.startswith(OURS) else ""
        yield text(named(crawler), left - 10, y + 14, kind, "end")
        yield f'<rect class="bar {kind}" x="{left}" y="{y}" width="{length:.1f}" height="{BAR}" rx="2"/>'
        yield text(figure(rates[crawler]), left + length + 7, y + 14, kind)


def drawn(rounds):
    marks = []
    told = []
    top = MARGIN
    for name, rates in rounds.items():
        marks += panel(named(name), rates, top)
        told.append(f"{named(name)}: " + ", ".join(f"{named(each)} {figure(rate)}" for each, rate in rates.items()))
        top += HEADING + len(rates) * ROW + GAP
    height = top - GAP - (ROW - BAR) + MARGIN
    size = f'width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}"'
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" {size}>',
        f"<title>Pages a second</title><desc>{escape('. '.join(told))}.</desc><style>{STYLE}</style>",
        f'<rect class="paper" x="0.5" y="0.5" width="{WIDTH - 1}" height="{height - 1}" rx="6"/>',
    ]
    return "\n".join([*lines, *marks, "</svg>\n"])


def rates_in(path):
    """For each round that has any, each crawler's pages a second."""
    try:
        rounds = {
            name: {crawler: float(row["pages_per_s"]) for crawler, row in table.items()}
            for name, table in json.loads(path.read_bytes()).items()
            if table
        }
    except OSError as error:
        sys.exit(f"Cannot read {path}: {error.strerror}.")
    except (ValueError, TypeError, KeyError, AttributeError):
        rounds = {}
    if not rounds or not all(0 <= rate < math.inf for rates in rounds.values() for rate in rates.values()):
        sys.exit(f"{path} does not hold a race's figures; write them with `python -m benchmarks.race --json FILE`.")
    return rounds


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("figures", type=Path, metavar="FILE")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: standard output")
    arguments = parser.parse_args()
    picture = drawn(rates_in(arguments.figures))
    if arguments.output:
        arguments.output.write_text(picture, "utf-8")
    else:
        sys.stdout.write(picture)


if __name__ == "__main__":
    main()
