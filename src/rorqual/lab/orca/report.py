"""A result as rows for a table, and as one HTML file with plots."""

import dataclasses
import shlex
from collections.abc import Mapping, Sequence
from html import escape

from rorqual.lab.drawing import report_head
from rorqual.lab.orca.plots import node_plot, time_plot
from rorqual.lab.orca.runner import OrcaResult


def summary(result: OrcaResult) -> list[tuple[str, str]]:
    found = result.completeness
    politeness = result.politeness
    cost = result.cost
    factors = politeness.cdf_min, politeness.cdf_mean, politeness.cdf_max
    return [
        ("Recall, micro", f"{_share(found.micro_recall)} ({found.found:,} of {found.expected:,} triples)"),
        ("Recall, macro", _share(found.macro_recall)),
        *((f"Recall, {name}", _share(recall)) for name, recall in found.recall_by_type.items()),
        ("Precision", f"{_share(found.precision)} ({found.unexpected:,} unexpected, {found.set_aside:,} set aside)"),
        ("Unreadable lines", f"{found.unreadable_lines:,}"),
        ("Requests", f"{politeness.requests:,}"),
        ("Run time", f"{cost.run_time:,.1f} s"),
        ("CPU time", f"{cost.cpu_time:,.1f} s"),
        ("Peak memory", f"{cost.peak_memory / 1e6:,.0f} MB"),
        ("RDR", _share(politeness.rdr)),
        ("CDF min, mean, max", "-" if politeness.cdf_mean is None else ", ".join(map(_number, factors))),
        ("Smallest gap", _number(politeness.smallest_gap, " s")),
    ]


def complaint(result: OrcaResult) -> str | None:
    """Why the score may not be the crawler's best."""
    if result.cost.timed_out:
        return "The command ran out of time and was stopped."
    if result.cost.exit_code:
        return f"The command ended with status {result.cost.exit_code}."
    return None if result.wrote_output else "The command wrote no file at {output}, and sent nothing to {sink}."


def html_report(result: OrcaResult, title: str) -> str:
    settings = [(name, _setting(value)) for name, value in dataclasses.asdict(result.settings).items()]
    problem = complaint(result)
    duration = result.cost.run_time
    parts = [
        report_head(title),
        f"<code>{escape(shlex.join(result.command))}</code>",
        f'<p class="complaint">{escape(problem)}</p>' if problem else "",
        f"<h2>Score</h2>{_table(summary(result))}",
        "<h2>Recall by node</h2><p>A bar for each node: found in blue, missed in orange.</p>",
        node_plot("Recall by node", result.completeness.nodes),
        "<h2>Recall over time</h2><p>A triple counts from when it reached the output file or the sink.</p>",
        time_plot("Recall over time", result.recall_over_time, duration, 1),
        "<h2>Requests over time</h2>",
        time_plot("Requests over time", result.timeline, duration, max(result.politeness.requests, 1)),
        f"<h2>Settings</h2>{_table(settings)}</html>",
    ]
    return "\n".join(parts) + "\n"


def _setting(value: object) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{name} {weight}" for name, weight in value.items())
    return ", ".join(value) if isinstance(value, list | tuple) else f"{value:,}"


def _share(value: float | None) -> str:
    """Never rounded to 0 or 1, which would hide a single miss."""
    return _number(min(max(value, 0.001), 0.999) if value and value < 1 else value)


def _number(value: float | None, unit: str = "") -> str:
    return "-" if value is None else f"{value:.3f}{unit}"


def _table(rows: Sequence[tuple[str, str]]) -> str:
    return f"<table>{''.join(f'<tr><th>{escape(name)}<td>{escape(value)}' for name, value in rows)}</table>"
