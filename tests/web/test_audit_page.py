"""The audit when its site is down, and running it from its page."""

import json
import re
import tomllib
from pathlib import Path

import pytest

import rorqual
from rorqual.lab import Reply
from tests.helpers import Site, ask, links, outcome_in_process, wait_until

FORM = {"Content_Type": "application/x-www-form-urlencoded"}


def page(name, *targets, head=""):
    return (
        f'<!doctype html><title>{name}</title><meta name=description content="{name}">{head}<p>{name}{links(*targets)}'
    )


def report():
    code, printed = outcome_in_process("check", "--json")
    found = json.loads(printed)
    return code, found, {(each["rule"], each["url"].split("/", 3)[3]) for each in found["findings"]}


def press(url, run):
    """Twice, as one page's button. Returns the page once the crawl has ended."""
    call = re.search(rb'name="call" value="(\d+)"', ask(f"{url}audit").body)[1]
    for _ in range(2):
        answer = ask(f"{url}audit/{run}?deep=4", b"call=" + call, **FORM)
        assert (answer.status, answer.headers["Location"]) == (303, "/audit?deep=4")
    wait_until(lambda: b"Run the audit again" in ask(f"{url}audit").body)
    return ask(f"{url}audit").body.decode()


@pytest.mark.slow_after_first
@pytest.mark.parametrize("outage", [None, Reply(status=500), Reply("late", latency=1.5)])
def test_a_site_that_is_down_keeps_its_last_good_pages(crawl, served, outage):
    with Site({"/": page("Home", "a", "gone"), "/a": "<p>Untitled"}) as site:
        collection = crawl(site.url, retries=0, timeout=1)
        _, _, before = report()
        if outage:
            site.routes.update(dict.fromkeys(["/", "/a", "/gone"], outage))
            rorqual.recrawl(all=True)
    if not outage:
        rorqual.recrawl(all=True, stop=lambda _: len([*collection.pages(outcome="host-unreachable", role="page")]) == 3)
    code, found, after = report()
    assert after == before >= {("broken-link", "gone"), ("missing-title", "a")}
    assert (code, found["ok"], found["pages"], found["unanswered"]) == (1, False, 2, 2)
    assert b"The site was down" in ask(served() + "audit").body


def test_an_outage_fails_a_clean_audit_and_one_failing_page_is_still_a_broken_link(serve, crawl):
    good = {"/": page("Home", "a"), "/a": page("A")}
    site = serve(dict(good))
    crawl(site.url, retries=0)
    for routes, expected in (
        (dict.fromkeys(good, Reply(status=500)), (1, 2, set())),
        ({"/": good["/"]}, (1, 0, {("broken-link", "a")})),
        (good, (0, 0, set())),
    ):
        site.routes.update(routes)
        rorqual.recrawl(all=True)
        code, found, findings = report()
        assert (code, found["unanswered"], findings) == expected


def test_outside_links_are_checked_from_the_page_and_by_no_later_crawl(serve, crawl, served):
    outside = serve({"/here": "<p>Here"})
    site = serve({"/": page("Home", outside / "here", outside / "gone", outside / "logout")})
    crawl(site.url, outside_links=False)
    settings = tomllib.loads(Path("crawl/rorqual.toml").read_text())
    url = served()
    before = ask(f"{url}audit").body.decode()
    assert "3 outside links</a> went unchecked" in before and "notice good" not in before and "--" not in before
    assert "broken-outside-link" not in before

    after = press(url, "outside")
    assert "broken-outside-link</b>" in after and "Check outside links" not in after
    assert sorted(outside.asked) == ["/gone", "/here"] and site.asked == ["/"]
    assert tomllib.loads(Path("crawl/rorqual.toml").read_text()) == settings

    wait_until(lambda: not rorqual.Collection().steering.is_busy)
    rorqual.recrawl(all=True)
    assert sorted(outside.asked) == ["/gone", "/here"] and ("broken-outside-link", "gone") in report()[2]


def test_the_audit_runs_again_once_for_a_double_click(serve, crawl, served):
    outside = serve({"/here": "<p>Here"})
    site = serve({"/": page("Home", "gone")})
    crawl(site.url)
    settings = Path("crawl/rorqual.toml").read_text()
    site.routes.update({"/gone": page("Back", outside / "here")})
    assert "notice good" in press(served(), "again")
    assert (site.asked.count("/"), outside.asked) == (2, ["/here"])
    assert Path("crawl/rorqual.toml").read_text() == settings
