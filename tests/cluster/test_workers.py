"""`rorqual worker`, and what holds for a cluster as a whole."""

import json
import os
import signal
import urllib.request
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

import rorqual
from benchmarks.manuals import free_port
from rorqual.lab import conduct_of
from tests.helpers import assert_archive_is_valid, cli, in_namespace, ok_urls, start, wait_until
from tests.support.club import AUTH, PASSWORD, Club


@pytest.fixture
def place(places):
    return places()


@pytest.fixture
def run():
    started = []
    yield lambda *arguments, **options: started.append(start(*arguments, **options)) or started[-1]
    for process in started:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


@pytest.fixture
def lead(place, run):
    """Start a crawl that has no workers of its own, and wait until others can join."""

    def lead(*arguments, archive=place["archive"]):
        leader = run("crawl", *arguments, "--catalog", place["catalog"], "--archive", archive, "--workers", 0, "--json")
        while "rorqual worker" not in (line := leader.stderr.readline()):
            assert line
        return leader

    return lead


@pytest.fixture
def join(place, run, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    return lambda *flags, **options: run(
        "worker", "--catalog", place["catalog"], "--json", *flags, cwd="elsewhere", **options
    )


def result(process, code=0):
    output, errors = process.communicate(timeout=120)
    assert (process.returncode, "Traceback" in errors) == (code, False), errors
    return json.loads(output)


def status():
    with rorqual.Collection() as collection:
        return collection.status()


def working():
    return [worker for worker in status().workers if worker.state == "working"]


def test_a_late_worker_gets_its_share_and_nothing_is_fetched_twice(lab, lead, join, place):
    web = lab(hosts=12, pages=5000, crawl_delay=0.1, latency=0.01)
    leader = lead(*web.seeds)
    first = join()
    wait_until(lambda: [worker.hosts for worker in working()] == [12])
    second = join()
    wait_until(lambda: [worker.hosts >= 3 and worker.pages > 20 for worker in working()] == [True, True])
    assert cli("status", "--catalog", place["catalog"], "-d", "nowhere").stdout.count(": working, ") == 2
    first.terminate()
    left = result(first)
    wait_until(lambda: [worker.hosts for worker in working()] == [12])
    leader.send_signal(signal.SIGINT)
    whole = result(leader, 130)
    stayed = result(second)
    assert (left["stop_reason"], stayed["stop_reason"]) == ("left", "interrupted")
    assert left["pages"] + stayed["pages"] == whole["pages"] == sum(whole["statuses"].values()) - whole["assets"]
    assert len(web.log) == len({hit.url for hit in web.log})
    assert conduct_of(web.log).smallest_gap >= 0.1
    assert len({hit.connection for hit in web.log}) <= 3 * 12, "hosts move to and fro"
    assert_archive_is_valid()


def test_max_pages_holds_for_all_workers_and_for_one_that_comes_too_late(lab, lead, join):
    web = lab(hosts=8, pages=200, latency=0.02)
    leader = lead(*web.seeds, "--max-pages", 300)
    workers = [join("--workers", 2), join()]
    assert (result(leader)["pages"], sum(result(worker)["pages"] for worker in workers)) == (300, 300)
    requests = len(web.log)
    assert (result(join())["stop_reason"], len(web.log)) == ("max-pages", requests)


def test_workers_finish_the_crawl_without_its_leader_on_a_shared_folder(lab, lead, join):
    web = lab(hosts=6, pages=100, crawl_delay=0.1)
    leader = lead(*web.seeds, "--lease", 3, archive="shared")
    doomed = join()
    heir = join()
    wait_until(lambda: [worker.pages > 5 for worker in working()].count(True) == 2)
    for process in (leader, doomed):
        os.killpg(process.pid, signal.SIGKILL)
    assert (result(heir)["stop_reason"], status().state) == ("finished", "finished")
    assert "expired" in [worker.state for worker in status().workers]
    assert ok_urls(rorqual.Collection()) == set(web.pages())
    assert (conduct_of(web.log).smallest_gap >= 0.1, Path("crawl/archive").exists()) == (True, False)
    assert_archive_is_valid()


def test_a_worker_refuses_a_shared_folder_that_is_not_mounted(serve, lead, join):
    site = serve({"/": "page"})
    leader = lead(site.url, archive="shared")
    [mark] = Path("shared").iterdir()
    mark.rename("away")  # The folder itself stays, as a mount point does: the leader stops if it is ever missing.
    refused = join()
    assert ("mount that there" in refused.communicate()[1], refused.returncode, site.log) == (True, 3, [])
    Path("away").rename(mark)
    assert (result(join())["pages"], result(leader)["pages"]) == (1, 1)


def test_a_new_leader_takes_over_running_workers_with_its_own_settings(lab, lead, join, place):
    web = lab(hosts=4, pages=5000, latency=0.02)
    leader = lead(*web.seeds)
    worker = join()
    wait_until(lambda: len(web.log) > 50)
    assert "is busy" in cli("crawl", "-d", "other", "--catalog", place["catalog"], expect=3).stderr
    os.killpg(leader.pid, signal.SIGKILL)
    leader.wait()
    assert "is busy" in cli("forget", web.seeds[0], expect=3).stderr
    done = cli(
        "crawl", "-d", "other", "--catalog", place["catalog"], "--user-agent", "Two", "--max-pages", 20, "--json"
    )
    assert (json.loads(done.stdout)["pages"], result(worker)["stop_reason"]) == (20, "max-pages")
    assert (web.log[-1].user_agent, conduct_of(web.log).overlaps) == ("Two", 0)


@pytest.mark.lowest_versions
def test_a_waiting_worker_serves_each_crawl_that_comes_and_tells_of_it(serve, lead, join):
    site = serve({"/": "one", "/two": "two"})
    port = free_port()
    worker = join("--wait", "--log-format", "json", "--metrics", port)
    assert json.loads(worker.stderr.readline())["event"] == "waiting"
    assert [result(lead(seed))["pages"] for seed in (site.url, site / "two")] == [1, 1]

    def metrics():
        with urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics") as answer:
            families = text_string_to_metric_families(answer.read().decode())
            return {sample.name: sample.value for family in families for sample in family.samples}

    wait_until(lambda: metrics()["rorqual_pages_total"] == 2)
    assert (metrics()["rorqual_worker_starts_total"], metrics()["rorqual_storage_up"]) == (2, 1)
    worker.terminate()
    events = [json.loads(line)["event"] for line in worker.stderr]
    assert (events.count("joined"), events[-1], worker.wait()) == (2, "ended", 0)


def test_a_worker_takes_the_crawls_login_from_its_own_environment(serve, lead, join, monkeypatch):
    site = serve({"/": "page"})
    without = dict(os.environ)
    monkeypatch.setenv("LOGIN", "ann:word")
    leader = lead(site.url, "--auth", "env:LOGIN")
    refused = join(env=without)
    assert ("the variable LOGIN" in refused.communicate()[1], refused.returncode) == (True, 3)
    assert (result(join())["pages"], result(leader)["pages"]) == (1, 1)
    assert site.request_for("/").headers["authorization"] == "Basic YW5uOndvcmQ="


def test_machines_log_in_by_the_form_and_try_a_wrong_password_once_in_all(closing, lead, join, monkeypatch):
    site = closing(Club(password="another", lasts=5))
    monkeypatch.setenv("LOGIN", AUTH)
    leader = lead(site.url, "--login", site.door, "--auth", "env:LOGIN")
    worker = join("--workers", 2)
    for process in (worker, leader):
        assert ("was refused" in process.communicate()[1], process.returncode, len(site.tries)) == (True, 3, 1)
    site.password = PASSWORD
    leader = lead(site.url)
    assert (result(join())["stop_reason"], result(leader)["statuses"]) == ("finished", {"200": 14})


@pytest.mark.timeout(600)
def test_four_machines_keep_every_promise_while_all_around_them_fails(postgres, s3):
    command = "python -m benchmarks.chaos --hosts 48 --pages 44 --crawl-delay 1 --only-faults"
    found = json.loads(in_namespace(command, "--net", timeout=550).stdout)
    wrong = [found[name] for name in ("pages_that_differ", "links_that_differ", "unreadable", "overlaps")]
    assert (found["state"], found["pages"] >= 48 * 44, wrong) == ("finished", True, [0, 0, 0, 0])
    assert found["smallest_gap"] >= 1
    assert 0 < found["fetched_twice"] < 0.25  # A busy machine commits less often. The benchmark has the figure.
