"""`rorqual lab experiment`: run the product's policies on a web whose truth is known."""

import argparse
import contextlib
import dataclasses
import importlib

from rorqual.cli import common
from rorqual.cli.common.output import output
from rorqual.experiments import EXPERIMENTS, Variation
from rorqual.lab.findings import Findings
from rorqual.model.errors import UsageError


def run(arguments: argparse.Namespace) -> int:
    if len(arguments.words) != 1 or arguments.words[0] not in EXPERIMENTS:
        raise UsageError(f"Name one experiment after `lab experiment`: {', '.join(EXPERIMENTS)}.")
    if arguments.part and arguments.words[0] != "focus":
        raise UsageError("--part goes with the experiment focus.")
    variation = Variation(
        1 if arguments.seed is None else arguments.seed, arguments.pages, arguments.site, tuple(arguments.part or ())
    )
    with output(arguments.report) if arguments.report else contextlib.nullcontext() as report:
        findings: Findings = importlib.import_module(f"rorqual.experiments.{arguments.words[0]}").run(variation)
        if report:
            report.write(findings.html())
    if arguments.json:
        common.show_json(dataclasses.asdict(findings))
    else:
        common.show(*findings.text())
    return common.DONE
