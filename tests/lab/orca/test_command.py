"""`rorqual lab run`, as a user meets it."""

import json
import sys
from pathlib import Path

import lxml.html
import pytest

from tests.helpers import cli

CRAWLER = [sys.executable, Path(__file__).with_name("crawler.py"), "{seeds}", "{output}"]


def run(preset, *arguments, settings="", **options):
    Path("tiny.toml").write_text(settings or "nodes = 5\ntriples = 20\n")
    return cli("lab", "run", preset, "--settings", "tiny.toml", *arguments, **options)


def test_a_crawler_is_scored_in_a_table_and_a_report():
    table = run("data-web", "--report", "report.html", "--", *CRAWLER).stdout
    assert [line.split()[2] for line in table.splitlines() if line.startswith("Recall")] == ["1.000"] * 7
    report = lxml.html.parse("report.html")
    assert [bar.get("height") for bar in report.xpath("//rect[@class='missed']")] == ["0.0"] * 5
    recall, requests = (line.split() for line in report.xpath("//polyline/@points"))
    assert recall[-1] == requests[-1] == "720.0,0.0" and len(requests) > 5


def test_flags_after_the_dashes_are_the_crawlers():
    result = json.loads(run("politeness", "--seed", 7, "--json", "--", *CRAWLER, "--rude", "--seed", 9).stdout)
    assert result["settings"]["seed"] == 7 and result["politeness"]["rdr"] == 1
    assert result["timeline"][-1][1] == result["politeness"]["requests"]


def test_paths_are_in_the_environment_and_memory_is_the_commands_own():
    script = 'cat "$ORCA_SEEDS"; : > "$ORCA_OUTPUT"'
    small = run("efficiency", "--json", "--", "sh", "-c", script)
    large = run("efficiency", "--json", "--", sys.executable, "-c", "b'x' * 10**8", expect=1)
    assert "/dataset-0/resource-0" in small.stderr and "wrote no file" in large.stderr
    assert (
        json.loads(small.stdout)["cost"]["peak_memory"] < 25e6 < 1e8 < json.loads(large.stdout)["cost"]["peak_memory"]
    )


@pytest.mark.skipif(sys.platform != "linux", reason="Needs /proc")
def test_memory_is_summed_over_processes():
    hold = f"{sys.executable} -c \"import time; held = b'x' * 10**8; time.sleep(3)\""
    done = run("efficiency", "--json", "--", "sh", "-c", f"{hold} & {hold}; wait; touch {{output}}")
    assert 2e8 < json.loads(done.stdout)["cost"]["peak_memory"] < 3e8


def test_a_settings_file_may_begin_with_a_byte_order_mark():
    done = run("extended", "--json", "--", "touch", "{output}", settings="\ufeffnodes = 9\r\ntriples = 5\r\n")
    assert json.loads(done.stdout)["settings"]["nodes"] == 9


def test_a_command_that_runs_out_of_time_is_stopped_and_still_scored():
    result = json.loads(run("efficiency", "--json", "--max-time", 0.2, "--", "sleep", 60, expect=1).stdout)
    assert result["cost"]["timed_out"] and result["cost"]["exit_code"] < 0
    assert result["completeness"]["micro_recall"] == 0


@pytest.mark.slow_after_first
@pytest.mark.parametrize(
    ("preset", "arguments", "settings", "code", "message"),
    [
        ("fast", ["true"], "", 2, "one of data-web"),
        ("data-web", [], "", 2, "Name the crawler"),
        ("data-web", ["--hosts", 3, "true"], "", 2, "takes no --hosts"),
        ("data-web", ["true"], "colour = 1", 2, "no setting colour"),
        ("data-web", ["true"], "nodes = 2", 2, "at least 5"),
        ("data-web", ["true"], "compressed = 'yes'", 2, "from 0 to 1"),
        ("data-web", ["true"], "weights = {ftp = 1}", 2, "some of dump"),
        ("data-web", ["true"], "nodes =", 2, "Cannot use tiny.toml"),
        ("data-web", ["true"], "nodes = 1_000_000", 2, "from 1 to 2,000"),
        ("data-web", ["true"], "triples = 1_000_000", 2, "nodes times triples is 100,000,000"),
        ("data-web", ["true"], "weights = {dump = 1e308, ckan = 1e308}", 2, "from 0 to 1,000,000"),
        ("data-web", ["true"], "size_spread = nan", 2, "from 1 to 10,000"),
        ("data-web", ["true"], "packings = ['rar']", 2, "some of zip"),
        ("data-web", ["true"], "dump_formats = []", 2, "some of ttl"),
        ("data-web", ["--seed", 2**60, "true"], "", 2, "seed"),
        ("data-web", ["./absent"], "", 3, "No such file or directory: ./absent"),
    ],
)
def test_bad_input_gets_one_sentence(preset, arguments, settings, code, message):
    assert message in run(preset, *arguments, settings=settings, expect=code).stderr.splitlines()[-1]
