"""What a crawl says when it starts and when it ends."""

import argparse
import dataclasses
import shlex

from rorqual.cli import common
from rorqual.cli.common import command, count_lines, monitoring, say
from rorqual.jobs.crawl.results import Plan, Result
from rorqual.model.options import flag_name
from rorqual.model.text import plural
from rorqual.model.units import format_duration, format_size

_REASONS = {
    "stopped": "Stopped on request",
    "finished": "Finished",
    "server-errors": "Ended, but mostly with errors from the server",
    "postponed": "Stopped, as the hosts that are left cannot be crawled just now",
    "login-lost": "Stopped, as the login is lost",
    "interrupted": "Interrupted, with all work saved",
    "goal": "Reached its --goal of relevant pages",
    "stop-condition": "Stopped by its stop condition",
}


def announce(plan: Plan) -> None:
    say(f"{'Resuming' if plan.is_resumed else 'Starting'} run {plan.run} from {plural(plan.seeds, 'seed')}.")
    say(f"Scope {plan.scope}.")
    if plan.inherited:
        say("Inherited from rorqual.toml: " + " ".join(_flag(*setting) for setting in plan.inherited.items()))
    for note in plan.notes:
        say(note)


def conclude(result: Result, arguments: argparse.Namespace) -> int:
    """Print the result, and return the exit code."""
    monitoring.report_end(summary(result)[0], dataclasses.asdict(result))
    if arguments.json:
        common.show_json(dataclasses.asdict(result))
    else:
        common.show(*summary(result))
    if result.stop_reason == "interrupted":
        return common.INTERRUPTED
    if result.stop_reason == "min-free":
        say("rorqual: The disk has less free space than --min-free; free some and run the same command again.")
        return common.COULD_NOT_RUN
    if result.stop_reason == "login-lost":
        say(f"rorqual: {result.notes[0]}")
        return common.COULD_NOT_RUN
    if result.got_seeds or result.pages:
        return common.DONE
    what = "pages" if result.changes else "seeds"
    cause = (
        f"was fetched before --{result.stop_reason}" if result.stop_reason.startswith("max-") else "could be fetched"
    )
    say(" ".join([f"rorqual: None of the {what} {cause}.", *result.notes[:1]]))
    return common.COULD_NOT_RUN


def summary(result: Result) -> list[str]:
    directory = result.directory
    holds = plural(result.total_pages, "page")
    if result.total_data:
        holds += f" and {plural(result.total_data, 'data file')}"
    if result.stop_reason == "already-finished":
        has_failures = result.failed or any(status in (401, 403, 429) or status >= 500 for status in result.statuses)
        retry = " --retry-failed tries the failed URLs again." if has_failures else ""
        return [
            f"Run {result.run} already finished at {result.finished}, with {holds} in {directory}.",
            f"New seeds or a wider scope extend it.{retry}",
            f"To visit its pages again: {command('recrawl', directory)}",
        ]
    changes = ", ".join(f"{count:,} {change}" for change, count in result.changes.items())
    reason = _REASONS.get(result.stop_reason, f"Stopped at --{result.stop_reason}")
    lines = [
        f"{reason}: {plural(result.pages + result.assets, 'URL')} fetched "
        f"({format_size(result.bytes)}) in {format_duration(result.elapsed)}.",
        *([f"Run {result.run} has found {changes}."] if changes else []),
        *count_lines(result.statuses, result.failed, result.refused, directory),
        *result.notes[result.stop_reason == "login-lost" :],  # Then the first is the error.
    ]
    if result.remaining:
        lines.append(f"{plural(result.remaining, 'URL')} left to fetch: run the same command again to resume.")
    following = command("diff" if changes else "export pages", directory)
    return [*lines, f"The collection in {directory} holds {holds}. Next: {following}"]


def _flag(name: str, value: object) -> str:
    flag = flag_name(name)
    if isinstance(value, bool):
        return f"--{flag}" if value else f"--no-{flag}"
    values = (value or ("none",)) if isinstance(value, tuple) else (value,)
    more = f" (and {len(values) - 10:,} more)" if len(values) > 10 else ""
    return " ".join(f"--{flag} {shlex.quote(str(each))}" for each in values[:10]) + more
