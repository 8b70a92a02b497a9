"""One run of the benchmark: serve the nodes, run a crawler's command, and score it."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rorqual.lab.orca.cloud import Cloud
from rorqual.lab.orca.politeness import Politeness, politeness_of
from rorqual.lab.orca.score import Completeness, completeness_of
from rorqual.lab.orca.settings import Settings

_TIMELINE_POINTS = 100


@dataclass(frozen=True)
class Cost:
    exit_code: int
    timed_out: bool
    run_time: float
    cpu_time: float
    peak_memory: int  # Bytes.


@dataclass(frozen=True)
class Result:
    settings: Settings
    command: list[str]
    wrote_output: bool
    completeness: Completeness
    politeness: Politeness
    cost: Cost
    timeline: list[tuple[float, int]]  # Seconds since the start, and the requests made by then.


def run_benchmark(settings: Settings, command: Sequence[str], max_time: float) -> Result:
    with tempfile.TemporaryDirectory(prefix="orca-") as folder:
        seeds, output = Path(folder, "seeds.txt"), Path(folder, "output.nq")
        words = [word.replace("{seeds}", str(seeds)).replace("{output}", str(output)) for word in command]
        with Cloud(settings) as cloud:
            seeds.write_text("".join(f"{seed}\n" for seed in cloud.seeds))
            started = time.time()
            cost = _measure(words, {"ORCA_SEEDS": str(seeds), "ORCA_OUTPUT": str(output)}, max_time)
        wrote_output = output.is_file()
        with (output if wrote_output else Path(os.devnull)).open("rb") as lines:
            completeness = completeness_of(cloud.nodes, lines)
    points = [(hit.started - started, count) for count, hit in enumerate(cloud.log, 1)]
    timeline = points[: -1 : len(points) // _TIMELINE_POINTS + 1] + points[-1:]
    politeness = politeness_of(cloud.nodes, cloud.log)
    return Result(settings, list(command), wrote_output, completeness, politeness, cost, timeline)


def _measure(command: list[str], variables: Mapping[str, str], max_time: float) -> Cost:
    meter = [sys.executable, "-I", "-S", str(Path(__file__).with_name("meter.py")), str(min(max_time, 1e8)), *command]
    environment = {**os.environ, **variables}
    with subprocess.Popen(meter, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, env=environment) as process:
        try:
            measured = json.loads(process.communicate()[0])
        except KeyboardInterrupt:
            process.terminate()  # The meter passes it on, so that no crawler outlives its servers.
            process.wait()
            raise
    if "errno" in measured:
        raise OSError(measured["errno"], os.strerror(measured["errno"]), command[0])
    return Cost(**measured)
