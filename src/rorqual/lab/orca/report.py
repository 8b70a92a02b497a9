"""A result as rows for a table, and as one HTML file with plots."""

import dataclasses
import shlex
from collections.abc import Sequence
from html import escape

from rorqual.lab.orca.runner import Result

_WIDTH, _HEIGHT, _MARGIN = 720, 200, 60
_STYLE = (
    "body{font:15px system-ui;max-width:52rem;margin:2rem auto;padding:0 1rem}svg{width:100%;font-size:12px}"
    "th{text-align:left;font-weight:normal;padding-right:2rem}rect{fill:#1f6f9f}rect.missed{fill:#d95f02}"
)


def summary(result: Result) -> list[tuple[str, str]]:
    found, manners, cost = result.completeness, result.politeness, result.cost
    return [
        ("Recall, micro", f"{_share(found.micro_recall)} ({found.found:,} of {found.expected:,} triples)"),
        ("Recall, macro", _share(found.macro_recall)),
        *((f"Recall, {name}", _share(recall)) for name, recall in found.recall_by_type.items()),
        ("Precision", f"{_share(found.precision)} ({found.unexpected:,} unexpected, {found.set_aside:,} set aside)"),
        ("Unreadable lines", f"{found.unreadable_lines:,}"),
        ("Requests", f"{manners.requests:,}"),
        ("Run time", f"{cost.run_time:,.1f} s"),
        ("CPU time", f"{cost.cpu_time:,.1f} s"),
        ("Peak memory", f"{cost.peak_memory / 1e6:,.0f} MB"),
        ("RDR", _share(manners.rdr)),
        ("CDF min, mean, max", ", ".join(map(_number, (manners.cdf_min, manners.cdf_mean, manners.cdf_max)))),
        ("Smallest gap", _number(manners.smallest_gap, " s")),
    ]


def complaint(result: Result) -> str | None:
    """Why the score may not be the crawler's best."""
    if result.cost.timed_out:
        return "The command ran out of time and was stopped."
    if result.cost.exit_code:
        return f"The command ended with status {result.cost.exit_code}."
    return None if result.wrote_output else "The command wrote no file at {output}."


def html_report(result: Result, title: str) -> str:
    settings = [(name, str(value)) for name, value in dataclasses.asdict(result.settings).items()]
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(title)}</title><style>{_STYLE}</style>'
        f"<h1>{escape(title)}</h1><p><code>{escape(shlex.join(result.command))}</code></p>"
        f"<p>{escape(complaint(result) or '')}</p>{_table(summary(result))}"
        f"<h2>Recall by node</h2><p>Found in blue, missed in orange.</p>{_recall_plot(result)}"
        f"<h2>Requests over time</h2>{_request_plot(result)}<h2>Settings</h2>{_table(settings)}</html>\n"
    )


def _share(value: float | None) -> str:
    """Never rounded to 0 or 1, which would hide a single miss."""
    return _number(min(max(value, 0.001), 0.999) if value and value < 1 else value)


def _number(value: float | None, unit: str = "") -> str:
    return "-" if value is None else f"{value:.3f}{unit}"


def _table(rows: Sequence[tuple[str, str]]) -> str:
    return f"<table>{''.join(f'<tr><th>{escape(name)}<td>{escape(value)}' for name, value in rows)}</table>"


def _recall_plot(result: Result) -> str:
    nodes = sorted((node for node in result.completeness.nodes if node.expected), key=lambda node: node.type)
    step, bars = _WIDTH / max(len(nodes), 1), []
    for position, node in enumerate(nodes):
        missed = _HEIGHT * (1 - node.found / node.expected)
        place = f'x="{position * step:.1f}" width="{step * 0.85:.1f}"'
        bars.append(
            f"<g><title>{node.type} {escape(node.entrance)}: {node.found:,} of {node.expected:,}</title>"
            f'<rect class="missed" {place} height="{missed:.1f}"/>'
            f'<rect {place} y="{missed:.1f}" height="{_HEIGHT - missed:.1f}"/></g>'
        )
        if position == 0 or nodes[position - 1].type != node.type:
            bars.append(f'<text x="{position * step:.1f}" y="{_HEIGHT + 16}">{node.type}</text>')
    return _plot("".join(bars), "1")


def _request_plot(result: Result) -> str:
    duration, total = result.cost.run_time, max(result.politeness.requests, 1)
    points = " ".join(
        f"{_WIDTH * moment / duration:.1f},{_HEIGHT * (1 - count / total):.1f}" for moment, count in result.timeline
    )
    line = f'<polyline points="0,{_HEIGHT} {points}" fill="none" stroke="#1f6f9f" stroke-width="2"/>'
    end = f'<text x="{_WIDTH}" y="{_HEIGHT + 16}" text-anchor="end">{duration:,.1f} s</text>'
    return _plot(line + end, f"{total:,}")


def _plot(marks: str, top: str) -> str:
    return (
        f'<svg role="img" viewBox="-{_MARGIN} -10 {_WIDTH + 2 * _MARGIN} {_HEIGHT + 35}">{marks}'
        f'<path d="M0 0V{_HEIGHT}H{_WIDTH}" fill="none" stroke="#555"/>'
        f'<g text-anchor="end"><text x="-6" y="5">{top}</text><text x="-6" y="{_HEIGHT}">0</text></g></svg>'
    )
