"""`rorqual lab run`: score a crawler's command on the ORCA benchmark."""

import argparse
import contextlib
import dataclasses

from rorqual.cli import common
from rorqual.cli.common.output import output
from rorqual.lab.orca import PRESETS, OrcaSettings, SettingsError, overridden, run_benchmark
from rorqual.lab.orca.report import complaint, html_report, summary
from rorqual.model.errors import UsageError
from rorqual.model.text import plural

_DEFAULT_MAX_TIME = 3600.0


def run(arguments: argparse.Namespace) -> int:
    preset, *command = arguments.words or [""]
    if preset not in PRESETS:
        raise UsageError(f"Name a preset after `lab run`: one of {', '.join(PRESETS)}.")
    if not command or not command[0]:
        raise UsageError(f"Name the crawler to score: `rorqual lab run {preset} -- COMMAND {{seeds}} {{output}}`.")
    settings = _settings(PRESETS[preset], arguments)
    # Opened first, so that a wrong path does not cost a whole run.
    with output(arguments.report) if arguments.report else contextlib.nullcontext() as report:
        common.say(f"Running {command[0]} on {plural(settings.nodes, 'node')}.")
        result = run_benchmark(settings, command, arguments.max_time or _DEFAULT_MAX_TIME)
        if report:
            report.write(html_report(result, f"ORCA: {preset}"))
    if arguments.json:
        common.show_json({"preset": preset, **dataclasses.asdict(result)})
    else:
        common.show(*(f"{name:<23}{value}" for name, value in summary(result)))
    if problem := complaint(result):
        common.say(problem)
    return common.FINDINGS if problem else common.DONE


def _settings(preset: OrcaSettings, arguments: argparse.Namespace) -> OrcaSettings:
    try:
        settings = overridden(preset, arguments.settings) if arguments.settings else preset
        return settings if arguments.seed is None else dataclasses.replace(settings, seed=arguments.seed)
    except SettingsError as error:
        raise UsageError(str(error)) from None
