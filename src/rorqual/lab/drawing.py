"""What the lab's HTML reports share."""

import math
from collections.abc import Iterator, Sequence
from html import escape

WIDTH = 720
_LEFT = 105
_STYLE = """
body{font:15px/1.5 system-ui,sans-serif;color:#222;max-width:52rem;margin:2rem auto;padding:0 1rem}
h2{font-size:1.2rem;margin:2rem 0 .5rem}code{display:block;padding:.6rem;background:#f3f4f6;overflow-wrap:anywhere}
table{border-collapse:collapse;width:100%;font-variant-numeric:tabular-nums}tr{border-bottom:1px solid #e5e7eb}
th{text-align:left;font-weight:normal;color:#555;width:13rem;padding:.15rem 0;vertical-align:top}
.complaint{border-left:4px solid #d95f02;padding:.4rem .8rem;background:#fdf1e7}
svg{width:100%;font-size:12px}text{fill:#555}line{stroke:#ddd}rect{fill:#1f6f9f}rect.missed{fill:#d95f02}
polyline{fill:none;stroke:#1f6f9f;stroke-width:2}
"""


def report_head(title: str, more_style: str = "") -> str:
    """A report, up to and with its heading."""
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">\n'
        f"<title>{escape(title)}</title><style>{_STYLE}{more_style}</style>\n<h1>{escape(title)}</h1>"
    )


def gridlines(top: float, width: int, height: int) -> Iterator[str]:
    """The lines across a plot, and their numbers."""
    for tick in ticks(top):
        y = height * (1 - tick / top)
        yield f'<line x2="{width}" y1="{y:.1f}" y2="{y:.1f}"/>'
        yield f'<text x="-8" y="{y + 4:.1f}" text-anchor="end">{tick:,.10g}</text>'


def ticks(top: float) -> list[float]:
    """Round numbers from 0, at most seven."""
    unit = math.pow(10, math.floor(math.log10(top)) - 1)
    step = next(unit * factor for factor in (2, 5, 10, 20) if top / (unit * factor) <= 6)
    return [step * count for count in range(int(top / step + 1e-9) + 1)]


def svg(title: str, marks: Sequence[str], height: int) -> str:
    box = f"-{_LEFT} -10 {WIDTH + _LEFT + 25} {height + 10}"
    return f'<svg role="img" aria-label="{escape(title)}" viewBox="{box}">{"".join(marks)}</svg>'
