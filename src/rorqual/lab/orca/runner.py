"""One run of the benchmark: serve the nodes, run a crawler's command, and score it."""

import heapq
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rorqual.lab.orca.cloud import Cloud
from rorqual.lab.orca.output_file import OutputFile
from rorqual.lab.orca.politeness import Politeness, politeness_of
from rorqual.lab.orca.score import Completeness, Scorer
from rorqual.lab.orca.settings import OrcaSettings
from rorqual.lab.orca.sink import Sink
from rorqual.lab.orca.sink_server import serving

_TIMELINE_POINTS = 200
_SAMPLING_INTERVAL = 0.1


@dataclass(frozen=True)
class Cost:
    exit_code: int
    timed_out: bool
    run_time: float
    cpu_time: float
    peak_memory: int  # Bytes.


@dataclass(frozen=True)
class OrcaResult:
    settings: OrcaSettings
    command: list[str]
    wrote_output: bool  # To the file or to the sink.
    completeness: Completeness
    politeness: Politeness
    cost: Cost
    timeline: list[tuple[float, int]]  # Seconds since the start, and the requests made by then.
    recall_over_time: list[tuple[float, float]]  # Likewise, with micro recall.


def run_benchmark(settings: OrcaSettings, command: Sequence[str], max_time: float) -> OrcaResult:
    with tempfile.TemporaryDirectory(prefix="orca-") as folder:
        seeds = Path(folder, "seeds.txt")
        output = OutputFile(Path(folder, "output.nq"))
        sink = Sink()
        with Cloud(settings) as cloud, serving(sink) as endpoint:
            seeds.write_text("".join(f"{seed}\n" for seed in cloud.seeds))
            places = {"seeds": str(seeds), "output": str(output.path), "sink": endpoint}
            started = time.time()
            cost = _measure(command, places, max_time, output.sample)
        scorer = Scorer(cloud.nodes)
        found_at = []
        for moment, line in heapq.merge(output.lines(), sink.lines()):
            found_at += [moment] * scorer.add(line)
        wrote_output = output.path.is_file() or sink.updates > 0
    completeness = scorer.completeness()
    return OrcaResult(
        settings=settings,
        command=list(command),
        wrote_output=wrote_output,
        completeness=completeness,
        politeness=politeness_of(cloud.nodes, cloud.log),
        cost=cost,
        timeline=_running_count([hit.started for hit in cloud.log], started, cost.run_time),
        recall_over_time=[
            (moment, count / completeness.expected)
            for moment, count in _running_count(found_at, started, cost.run_time)
        ],
    )


def _running_count(moments: Sequence[float], started: float, duration: float) -> list[tuple[float, int]]:
    """How many of the moments had passed, at the last one in each slice of the run."""
    points = {}
    for count, moment in enumerate(moments, 1):
        elapsed = min(moment - started, duration)  # The last look at the file comes after the command's end.
        points[min(int(elapsed / duration * _TIMELINE_POINTS), _TIMELINE_POINTS - 1)] = elapsed, count
    return list(points.values())


def _measure(command: Sequence[str], places: Mapping[str, str], max_time: float, sample: Callable[[], None]) -> Cost:
    words = [re.sub(r"\{(\w+)\}", lambda name: places.get(name[1], name[0]), word) for word in command]
    environment = os.environ | {f"ORCA_{name.upper()}": value for name, value in places.items()}
    meter = [sys.executable, "-I", "-S", str(Path(__file__).with_name("meter.py")), str(min(max_time, 1e8)), *words]
    with subprocess.Popen(meter, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, env=environment) as process:
        try:
            while process.poll() is None:
                time.sleep(_SAMPLING_INTERVAL)
                sample()
        except KeyboardInterrupt:
            process.terminate()  # The meter passes it on, so that no crawler outlives its servers.
            process.wait()
            raise
        measured = json.loads(process.communicate()[0])
    if "errno" in measured:
        raise OSError(measured["errno"], os.strerror(measured["errno"]), words[0])
    return Cost(**measured)
