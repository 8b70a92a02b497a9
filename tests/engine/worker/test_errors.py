"""A server that answers with errors is spared, and a site with broken pages is not taken for one."""

import itertools
import os

import pytest

from rorqual.lab import Reply
from tests.helpers import cli, links, ok_urls

pytestmark = pytest.mark.on_both_if_asked

PAGES = [f"/{number}" for number in range(40)]
PLAIN = {"sitemaps": False, "soft_404s": False}


def failing(status, first, last=1000):
    """A route that fails from one request to another, whatever is asked for."""
    numbers = itertools.count(1)
    return lambda request: Reply(status=status) if first <= next(numbers) <= last else links(*PAGES)


@pytest.mark.slow
def test_a_host_that_keeps_failing_is_slowed_and_postponed_and_loses_no_page(serve, crawl, tmp_path, monkeypatch):
    # The workers wait a sixteenth as long. The policy's own tests pin the true waits.
    (tmp_path / "sitecustomize.py").write_text("from rorqual.policy import backoff\nbackoff._WAIT_WHEN_DOWN /= 16\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    site = serve(default=failing(503, 11))
    said = cli("crawl", site.url, "--no-sitemaps", "--no-soft-404s").stdout
    assert "Finished" not in said
    assert f"{site.host} was postponed: it kept answering with status 503." in said
    errors = [hit for hit in site.log if hit.status == 503]
    assert len(errors) == 13
    waits = [later.started - hit.ended for hit, later in itertools.pairwise(errors)]
    assert all(wait >= 2**step / 16 / 16 for step, wait in enumerate(waits[3:]))
    site.default = "page"
    collection = crawl()
    assert (collection.result.stop_reason, collection.result.statuses) == ("finished", {200: 41})


@pytest.mark.slow
def test_a_spell_of_errors_uses_up_no_tries(serve, crawl):
    site = serve(default=failing(500, 11, 19))
    assert crawl(site.url, retries=1, **PLAIN).result.statuses == {200: 41}
    last_error = max(index for index, hit in enumerate(site.log) if hit.status == 500)
    assert site.log[last_error + 1].started - site.log[last_error].ended >= 2


@pytest.mark.slow
@pytest.mark.parametrize(("status", "broken"), [(503, PAGES[:14]), (500, PAGES[-9:])], ids=["first", "last"])
def test_a_broken_part_of_a_site_keeps_no_good_page_waiting(serve, crawl, status, broken):
    site = serve({"/": links(*PAGES)} | dict.fromkeys(broken, Reply(status=status)), default="page")
    collection = crawl(site.url, retries=0, **PLAIN)
    assert collection.result.stop_reason == "finished"
    assert ok_urls(collection) == {site.url} | {site.origin + page for page in PAGES if page not in broken}


def test_a_crawl_that_mostly_met_errors_does_not_say_finished(serve):
    site = serve({"/": links("a", "b")}, default=Reply(status=500))
    said = cli("crawl", site.url, "--retries=0", "--no-soft-404s").stdout
    assert said.startswith("Ended, but mostly with errors from the server")
    assert "2 of 3 URLs came with status 5xx or 429; --retry-failed tries them again." in said
    status = cli("status").stdout
    assert "stopped (server-errors)" in status
    assert "--retry-failed" in status
