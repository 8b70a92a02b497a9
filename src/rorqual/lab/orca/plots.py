"""The report's plots, as SVG."""

from collections.abc import Sequence
from html import escape

from rorqual.lab.drawing import WIDTH, gridlines, svg, ticks
from rorqual.lab.orca.score import NodeScore

_HEIGHT = 180
_ROW = 34  # The height of a row of nodes.
_BAR = 26  # The height of its bars.


def node_plot(title: str, scores: Sequence[NodeScore]) -> str:
    """A row for each type, so that a rare type still has room for its name."""
    rows: dict[str, list[NodeScore]] = {}
    for node in scores:
        if node.expected:
            rows.setdefault(node.type, []).append(node)
    step = min(WIDTH / max(map(len, rows.values()), default=1), 40)
    marks = []
    for row, (name, nodes) in enumerate(rows.items()):
        top = row * _ROW
        marks.append(f'<text x="-8" y="{top + _BAR / 2 + 4}" text-anchor="end">{name}</text>')
        for position, node in enumerate(nodes):
            # At least a visible line, which a single miss would not be.
            missed = max(_BAR * (1 - node.found / node.expected), 2) if node.found < node.expected else 0
            place = f'x="{position * step:.2f}" width="{step * 0.85:.2f}"'
            marks.append(
                f"<g><title>{escape(node.entrance)}: {node.found:,} of {node.expected:,}</title>"
                f'<rect class="missed" {place} y="{top}" height="{missed:.1f}"/>'
                f'<rect {place} y="{top + missed:.1f}" height="{_BAR - missed:.1f}"/></g>'
            )
    return svg(title, marks, len(rows) * _ROW)


def time_plot(title: str, points: Sequence[tuple[float, float]], duration: float, top: float) -> str:
    """In steps: a value holds until the next point."""
    marks = list(gridlines(top, WIDTH, _HEIGHT))
    for tick in ticks(duration):
        x = WIDTH * tick / duration
        marks.append(f'<line x1="{x:.1f}" x2="{x:.1f}" y2="{_HEIGHT}"/>')
        marks.append(f'<text x="{x:.1f}" y="{_HEIGHT + 18}" text-anchor="middle">{tick:,.10g} s</text>')
    corners = [(0.0, 0.0)]
    for moment, value in points:
        corners += [(moment, corners[-1][1]), (moment, value)]
    corners.append((duration, corners[-1][1]))
    line = " ".join(f"{WIDTH * moment / duration:.1f},{_HEIGHT * (1 - value / top):.1f}" for moment, value in corners)
    return svg(title, [*marks, f'<polyline points="{line}"/>'], _HEIGHT + 24)
