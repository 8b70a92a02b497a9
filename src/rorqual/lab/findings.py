"""What an experiment found: tables for the terminal, and plots beside them in one HTML file."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from html import escape

from rorqual.lab.drawing import gridlines, report_head, svg, ticks

_WIDTH = 560
_HEIGHT = 280
_LEGEND_ROW = 20
_COLOURS = ("#1f6f9f", "#d95f02", "#1b9e77", "#7570b3", "#e7298a", "#a6761d", "#66a61e", "#444", "#999", "#56b4e9")


@dataclass
class ResultTable:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str | float | None]]

    def cells(self) -> list[list[str]]:
        return [list(self.columns), *([_cell(value) for value in row] for row in self.rows)]


@dataclass
class Plot:
    title: str
    x: str
    y: str
    lines: dict[str, list[tuple[float, float]]]


@dataclass
class Findings:
    title: str
    method: str
    tables: list[ResultTable] = field(default_factory=list)
    plots: list[Plot] = field(default_factory=list)

    def text(self) -> list[str]:
        lines = [self.title, self.method]
        for table in self.tables:
            widths = [max(map(len, column)) for column in zip(*table.cells(), strict=True)]
            rows = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in table.cells())
            lines += ["", table.title, *(f"  {row}" for row in rows)]
        return lines

    def html(self) -> str:
        parts = [report_head(self.title, "th{width:auto}"), f"<p>{escape(self.method)}</p>"]
        for table in self.tables:
            head, *body = table.cells()
            rows = _row("th", head) + "".join(_row("td", cells) for cells in body)
            parts.append(f"<h2>{escape(table.title)}</h2><table>{rows}</table>")
        return "\n".join([*parts, *(f"<h2>{escape(plot.title)}</h2>{_drawn(plot)}" for plot in self.plots)])


def _row(tag: str, cells: list[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells)


def _cell(value: str | float | None) -> str:
    if value is None:
        return "-"
    if isinstance(value, str):
        return value
    return f"{value:,}" if isinstance(value, int) else f"{value:,.3f}"


def _drawn(plot: Plot) -> str:
    all_points = [point for line in plot.lines.values() for point in line]
    right = max((x for x, _ in all_points), default=0) or 1
    top = max((y for _, y in all_points), default=0) or 1
    marks = [
        f'<text x="{_WIDTH / 2}" y="{_HEIGHT + 38}" text-anchor="middle">{escape(plot.x)}</text>',
        f'<text transform="rotate(-90)" x="{-_HEIGHT / 2}" y="-60" text-anchor="middle">{escape(plot.y)}</text>',
        *gridlines(top, _WIDTH, _HEIGHT),
    ]
    for tick in ticks(right):
        marks.append(
            f'<text x="{_WIDTH * tick / right:.1f}" y="{_HEIGHT + 18}" text-anchor="middle">{tick:,.10g}</text>'
        )
    for number, (name, line) in enumerate(plot.lines.items()):
        colour = _COLOURS[number % len(_COLOURS)]
        row = number * _LEGEND_ROW
        points = " ".join(f"{_WIDTH * x / right:.1f},{_HEIGHT * (1 - y / top):.1f}" for x, y in line)
        marks.append(f'<polyline style="stroke:{colour}" points="{points}"/>')
        marks.append(f'<rect style="fill:{colour}" x="{_WIDTH + 14}" y="{row + 2}" width="14" height="4"/>')
        marks.append(f'<text x="{_WIDTH + 34}" y="{row + 8}">{escape(name)}</text>')
    return svg(plot.title, marks, _HEIGHT + 46)
