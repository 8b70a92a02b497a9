import contextlib
import os
import random
import resource
import signal
import sqlite3
import subprocess
import time
from pathlib import Path

import psutil
import pytest

import rorqual
from rorqual.lab import Reply
from rorqual.store.catalog import Catalog
from tests.helpers import (
    RORQUAL,
    assert_archive_is_valid,
    cli,
    in_namespace,
    links,
    ok_urls,
    outcomes,
    start,
    wait_until,
    warc_files,
    warc_records,
)

KILLS = int(os.environ.get("RORQUAL_KILLS", "15"))
SAME_FIELDS = ("url", "role", "outcome", "status", "location", "digest", "title", "description", "depth")


def contents(directory):
    with rorqual.Collection(directory) as collection:
        pages = [tuple(getattr(page, name) for name in SAME_FIELDS) for page in collection.pages()]
        return sorted(pages, key=str), sorted(collection.links(), key=str)


def kill_all(process):
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()


def suspend_between_commits(workers):
    """Whether it worked. A worker that is suspended within a commit would keep the supervisor from the catalog."""
    for worker in workers:
        worker.suspend()
    wait_until(lambda: all(worker.status() == psutil.STATUS_STOPPED for worker in workers))
    try:
        with contextlib.closing(sqlite3.connect("crawl/catalog.sqlite", timeout=1)) as catalog:
            catalog.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError:
        for worker in workers:
            worker.resume()
        return False
    return True


def killed_after(web, requests, *arguments):
    goal = len(web.log) + requests
    process = start("crawl", *web.seeds, *arguments)
    wait_until(lambda: len(web.log) >= goal)
    kill_all(process)


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_kills_at_random_moments_change_nothing(lab):
    web = lab(hosts=6, pages=max(600, 25 * KILLS), latency=0.004)
    draw = random.Random(7)
    arguments = ["crawl", *web.seeds, "--workers", 2, "--warc-size", "200kB"]
    cli(*arguments, "-d", "whole", timeout=600)
    process = None
    for _ in range(KILLS):
        process = process or start(*arguments)
        goal = len(web.log) + draw.randint(1, 300)
        victim = draw.choice(["all", "supervisor", "worker"])
        if draw.random() < 0.25:
            with pytest.raises(subprocess.TimeoutExpired):  # While it starts and recovers.
                process.wait(draw.uniform(0.1, 0.6))
        else:
            wait_until(lambda: len(web.log) >= goal or process.poll() is not None)  # noqa: B023
        assert process.poll() is None, "the crawl ended before all kills were made"
        workers = psutil.Process(process.pid).children()
        if victim == "worker" and workers:
            with contextlib.suppress(psutil.NoSuchProcess):  # The last victim may only now have been reaped.
                draw.choice(workers).kill()
            continue
        os.kill(-process.pid if victim == "all" else process.pid, signal.SIGKILL)
        assert "Traceback" not in process.communicate()[1]
        process = None
    if process:
        kill_all(process)
    cli(*arguments, timeout=600)
    assert contents("crawl") == contents("whole")
    assert_archive_is_valid()
    archived = [record.url for record in warc_records() if record.type in ("response", "revisit")]
    assert set(web.pages()) <= set(archived)
    assert len(archived) == len(set(archived))


@pytest.mark.slow
@pytest.mark.parametrize("cut", [1, 700, 10**9])
def test_a_file_cut_short_has_its_lost_pages_fetched_again(lab, crawl, cut):
    web = lab(hosts=2, pages=250, latency=0.005)
    killed_after(web, 300, "--workers", 1)
    with sqlite3.connect("crawl/catalog.sqlite") as catalog:
        ((name, committed),) = catalog.execute("SELECT name, length FROM warcs").fetchall()
    catalog.close()
    os.truncate(Path("crawl/archive", name), max(0, committed - cut))
    assert "will be fetched again" in cli("crawl").stderr
    assert ok_urls(collection := crawl()) == set(web.pages())
    assert all(page.body for page in collection.pages(ok=True))
    assert_archive_is_valid()


def test_recovery_leaves_sealed_and_unknown_files_alone(lab, crawl):
    web = lab(hosts=1, pages=200, latency=0.005)
    crawl(web.seeds, max_pages=20)
    (sealed,) = warc_files()
    sealed.write_bytes(sealed.read_bytes() + b"appended by somebody")
    strangers = {Path("crawl/archive/other.warc.gz"): b"not ours", Path("crawl/archive/empty.warc.gz"): b""}
    before = {sealed: sealed.read_bytes(), **strangers}
    for path, content in strangers.items():
        path.write_bytes(content)
    killed_after(web, 30)
    assert ok_urls(crawl()) == set(web.pages())
    assert {path: path.read_bytes() for path in before} == before


@pytest.mark.slow_after_first
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_saves_everything(lab, crawl, number):
    web = lab(hosts=3, pages=100, latency=0.01)
    process = start("crawl", *web.seeds, "--json")
    wait_until(lambda: len(web.log) > 60)
    os.killpg(process.pid, number)
    output, errors = process.communicate()
    assert (process.returncode, '"stop_reason": "interrupted"' in output, "Traceback" in errors) == (130, True, False)
    assert_archive_is_valid()
    assert ok_urls(crawl()) == set(web.pages())
    assert len(web.log) == len({hit.url for hit in web.log})


@pytest.mark.slow
def test_a_worker_stops_though_one_signal_comes_while_it_handles_another(lab):
    """A service manager signals the whole group, and the supervisor then signals its workers too."""
    web = lab(hosts=3, pages=1000, latency=0.01)
    process = start("crawl", *web.seeds, "--workers", "1")
    wait_until(lambda: len(web.log) > 20)
    supervisor = psutil.Process(process.pid)
    (worker,) = (each for each in supervisor.children() if "rorqual.engine.worker_process" in each.cmdline())
    wait_until(lambda: suspend_between_commits([supervisor]))  # So that the worker's id stays its own.
    try:
        for _ in range(200_000):
            os.kill(worker.pid, signal.SIGTERM)
        wait_until(lambda: worker.status() == psutil.STATUS_ZOMBIE)
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


def test_a_second_interrupt_stops_at_once_and_loses_nothing_committed(serve, crawl):
    site = serve({"/": links("hang"), "/hang": [Reply(fault="stall"), "there"]})
    process = start("crawl", site.url)
    wait_until(lambda: "/hang" in site.asked)
    workers = psutil.Process(process.pid).children()
    wait_until(lambda: suspend_between_commits(workers))  # So that the first interrupt waits for them.
    process.send_signal(signal.SIGINT)
    with Catalog.open(Path("crawl/catalog.sqlite")) as catalog:  # Two signals that wait together count as one.
        wait_until(lambda: catalog.calls.last().stop_reason)
    with pytest.raises(subprocess.TimeoutExpired):
        process.wait(0.3)
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate()[1]
    assert (process.returncode, any(worker.is_running() for worker in workers)) == (130, False)
    assert outcomes(crawl()) == {"/": "fetched", "/hang": "fetched"}


@pytest.mark.slow
@pytest.mark.parametrize("room", ["300k", "900k", "2m"])
def test_a_full_disk_is_a_clear_error_and_the_same_command_resumes(room):
    done = in_namespace(
        f"""
        ip link set lo up; mkdir disk; mount -t tmpfs -o size={room} none disk
        rorqual lab serve --hosts 3 --pages 600 --max-time 100 --truth truth.json > seeds & lab=$!
        trap 'kill $lab' EXIT
        until [ -s seeds ]; do sleep 0.05; done
        rorqual crawl --seeds seeds -d disk/crawl --min-free 0 || echo "exit $?"
        mount -o remount,size=100m disk
        rorqual crawl --seeds seeds -d disk/crawl --min-free 0
        cp -r disk/crawl .""",
        "--mount",
        "--net",
    )
    assert "exit 3" in done.stdout
    assert "free some disk space" in done.stderr
    assert "Traceback" not in done.stderr
    with rorqual.Collection("crawl") as collection:
        assert len(ok_urls(collection)) == 1800
    assert_archive_is_valid()


@pytest.mark.slow
def test_a_low_limit_on_open_files_only_slows_the_crawl(lab):
    web = lab(hosts=120, pages=2, named=True, latency=0.05)
    Path("seeds").write_text("\n".join(web.seeds))
    subprocess.run(["sh", "-c", 'ulimit -n 48; exec "$@"', "sh", *RORQUAL, "crawl", "--seeds", "seeds"], check=True)
    with rorqual.Collection() as collection:
        assert ok_urls(collection) == set(web.pages())


@pytest.mark.slow
def test_a_busy_collection_refuses_a_second_writer_but_can_be_read(lab):
    web = lab(hosts=2, pages=2000, latency=0.02)
    process = start("crawl", *web.seeds)
    try:
        wait_until(lambda: len(web.log) > 100)
        assert "is busy" in cli("crawl", *web.seeds, expect=3).stderr
        assert "is busy" in cli("forget", web.seeds[0], expect=3).stderr
        assert "is running" in cli("status").stdout
        assert cli("export", "pages", "--ok").stdout.count("\n") > 20
        assert "fetched" in cli("why", web.seeds[0]).stdout
        cli("verify")
    finally:
        kill_all(process)
    assert "was interrupted" in cli("status").stdout


@pytest.mark.slow_after_first
@pytest.mark.parametrize("fault", ["crash", "hang", "raise", "memory"])
def test_a_reader_that_fails_costs_one_url(serve, crawl, fault):
    def reader(document):
        import ctypes
        import re

        if document.url.endswith("/bad"):
            {
                "crash": lambda: ctypes.string_at(0),
                "hang": lambda: re.match("(a+)+b", "a" * 100),
                "raise": lambda: 1 / 0,
                "memory": lambda: os.kill(os.getpid(), 9),  # As the system does when it runs out.
            }[fault]()

    site = serve({"/": links("a", "bad", "b")}, default="page")
    collection = crawl(site.url, readers=[reader], max_read_time=1)
    assert outcomes(collection) == {"/": "fetched", "/a": "fetched", "/b": "fetched", "/bad": "reader-error"}
    assert collection.body(site / "bad") == b"page"
    assert site.asked.count("/bad") <= 5
    assert_archive_is_valid()


def test_too_low_a_limit_on_open_files_is_refused(serve):
    command = ["sh", "-c", 'ulimit -n 24; exec "$@"', "sh", *RORQUAL, "crawl", serve({"/": "page"}).url]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 3 and "needs 32 open files, but may have 24" in done.stderr


@pytest.mark.parametrize(("files_left", "ignore_robots"), [(0, False), (1, False), (1, True)])
def test_a_host_is_not_blamed_when_files_run_out(serve, crawl, files_left, ignore_robots):
    def greedy(offer):
        """From the first link on, the worker can open no more than so many."""
        resource.setrlimit(resource.RLIMIT_NOFILE, (200, 200))
        with contextlib.suppress(OSError):
            while True:
                last = os.dup(2)
        for descriptor in range(last, last - files_left, -1):
            os.close(descriptor)

    other = serve({"/": "page"})
    site = serve({"/": links(other.url)})
    options = {"scope": "any", "retries": 0, "sitemaps": False, "ignore_robots": ignore_robots}
    collection = crawl(site.url, rules=[greedy], **options)
    assert collection.result.stop_reason == "postponed" and "too many files open" in collection.why(other.url).detail
    assert other.url in ok_urls(crawl(without_code=True))


def test_a_suspended_worker_is_named_and_then_stops_with_the_rest(serve, crawl, monkeypatch):
    monkeypatch.setattr("rorqual.jobs.crawl.observer._LONG_SILENCE", 2)

    def suspend(document):
        if document.url.endswith("/last"):
            os.kill(os.getpid(), signal.SIGSTOP)

    site = serve({"/": links("last")}, default="page")
    collection = crawl(site.url, readers=[suspend], stop=lambda progress: "silent" in (progress.waiting or ""))
    assert collection.result.stop_reason == "stop-condition" and site / "last" in ok_urls(collection)


@pytest.mark.slow
def test_a_worker_that_hangs_does_not_outlast_the_crawl(serve, crawl, caplog):
    def order(entry):
        time.sleep(600 * entry.url.endswith("/hang"))
        return 0

    site = serve({"/": links("hang")}, default="page")
    stopped = crawl(site.url, order=order, stop=lambda _: "/" in site.asked)
    assert stopped.result.stop_reason == "stop-condition" and "had not stopped after 20 s" in caplog.text
    assert site / "hang" in ok_urls(crawl())


@pytest.mark.parametrize("code", [3, 4])
def test_a_readers_exit_code_is_not_taken_for_one_of_ours(serve, crawl, code):
    site = serve({"/": links("exit")}, default="page")
    collection = crawl(site.url, readers=[lambda document: os._exit(code) if document.url.endswith("/exit") else None])
    assert outcomes(collection)["/exit"] == "reader-error"
