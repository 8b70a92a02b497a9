"""A lost login stops the crawl and leaves no trace among the pages. What only looks like one does not."""

from pathlib import Path

import pytest

import rorqual
from rorqual.lab import Reply
from rorqual.lab.messages import redirect
from tests.helpers import cli, links, ok_urls, text, warc_records

pytestmark = pytest.mark.on_both_if_asked

DOCUMENTS = [f"/docs/{number}" for number in range(20)]
FIELD = '<form method=post><input name=user><input type="password" name=word></form>'
FORM = f"<title>Log in</title>{FIELD}"
STRANGERS_GET = {
    "a redirect": redirect("/login?next=/docs"),
    "a redirect to anywhere": redirect("/portail"),
    "401": Reply("Who are you?", 401),
    "403": Reply("No.", 403),
    "404": Reply("No such page", 404),
    "the form": Reply(FORM),
    "a notice": Reply("<title>Permission denied</title>Please log in."),
}


class Members:
    """A public home page, and documents for the session that has not run out."""

    def __init__(self, refusal, lasts=1000, extra="", is_all_private=False):
        self.refusal = refusal
        self.lasts = lasts
        self.session = "first"
        self.extra = extra
        self.is_all_private = is_all_private
        self.home = ["/login", "/about", *DOCUMENTS]

    def __call__(self, request):
        is_known = request.headers.get("cookie") == f"sid={self.session}" and self.lasts > 0
        if request.target.startswith(("/login", "/portail")):
            return FORM
        if not is_known and (self.is_all_private or request.target.startswith("/docs/")):
            return self.refusal
        self.lasts -= request.target.startswith("/docs/")
        content = links(*self.home) if request.target == "/" else f"Text of {request.target}"
        return f"<title>Page {request.target}</title>{content}{self.extra}"

    def log_in(self):
        self.session += "-again"
        self.lasts = 1000
        return cookies(self.session)


def cookies(session="first"):
    Path("cookies.txt").write_text(f"127.0.0.1\tFALSE\t/\tFALSE\t0\tsid\t{session}\n")
    return "cookies.txt"


def archived_documents():
    """Every response in the archive for a document, and whether it is the document."""
    responses = [record for record in warc_records() if record.type in ("response", "revisit")]
    return [b"Text of /docs/" in record.block for record in responses if "/docs/" in record.url]


@pytest.mark.slow_after_first
@pytest.mark.parametrize("refusal", STRANGERS_GET)
def test_a_session_that_ends_half_way_stops_the_crawl_until_a_new_login(serve, crawl, refusal):
    members = Members(STRANGERS_GET[refusal], lasts=8)
    site = serve(default=members)
    for _ in range(2):  # The second time, the cookies are dead from the start.
        result = crawl(site.url, cookies=cookies(), soft_404s=False).result
        assert (result.stop_reason, archived_documents()) == ("login-lost", [True] * 8)
    assert crawl(site.url, cookies=members.log_in()).result.stop_reason == "finished"
    assert archived_documents() == [True] * 20


@pytest.mark.on_both
def test_the_command_exits_3_with_the_cause_and_the_remedy(serve):
    site = serve(default=Members(STRANGERS_GET["a redirect"], lasts=3))
    done = cli("crawl", site.url, "--header", "Cookie: sid=first", expect=3)
    assert f"rorqual: The login to {site.host} does not work: {site / 'docs/'}" in done.stderr
    assert f" redirects to {site / 'login'}. Log in again, and run the same command" in done.stderr


@pytest.mark.slow_after_first
@pytest.mark.parametrize("refusal", ["a redirect", "403", "the form", "a notice"])
def test_in_a_recrawl_the_last_good_copy_remains_the_page(serve, crawl, refusal):
    members = Members(STRANGERS_GET[refusal])
    site = serve(default=members)
    crawl(site.url, cookies=cookies(), soft_404s=False)
    members.lasts = 0
    result = rorqual.recrawl("crawl", all=True, workers=1)
    assert (result.stop_reason, result.changes["changed"], result.changes["gone"]) == ("login-lost", 0, 0)
    result = rorqual.recrawl("crawl", all=True, workers=1, cookies=members.log_in())
    assert (result.run, result.changes) == (2, {"new": 0, "changed": 0, "unchanged": 23, "gone": 0})


@pytest.mark.slow_after_first
@pytest.mark.parametrize("is_all_private", [True, False], ids=["closed site", "public home"])
@pytest.mark.parametrize("refusal", ["a redirect", "401", "the form"])
def test_cookies_that_never_worked(serve, crawl, refusal, is_all_private):
    members = Members(STRANGERS_GET[refusal], lasts=0, is_all_private=is_all_private)
    site = serve(default=members)
    assert crawl(site.url, cookies=cookies(), soft_404s=False).result.stop_reason == "login-lost"
    assert archived_documents() == []
    assert len(ok_urls(crawl(site.url, cookies=members.log_in()))) == 23


@pytest.mark.slow_after_first
@pytest.mark.parametrize(
    "extra", [FIELD, "", links("/logout")], ids=["a form in the sidebar", "plain", "a logout link"]
)
def test_pages_of_another_group_stop_nothing_and_are_stored_as_they_came(serve, crawl, extra):
    members = Members(STRANGERS_GET["a redirect"], extra=extra)
    closed = {f"/staff/{number}": reply for number, reply in enumerate(STRANGERS_GET.values())}
    members.home = [*closed, *members.home]
    site = serve(closed, default=members)
    collection = crawl(site.url, cookies=cookies(), soft_404s=False)
    assert (collection.result.stop_reason, archived_documents()) == ("finished", [True] * 20)
    assert [collection.page(site.origin + path).status for path in closed] == [each.status for each in closed.values()]


def test_pages_that_were_closed_or_deleted_since_the_last_run_are_changes(serve, crawl):
    site = serve(default=Members(STRANGERS_GET["a redirect"]))
    crawl(site.url, cookies=cookies(), soft_404s=False)
    site.routes = {"/docs/3": STRANGERS_GET["a redirect"], "/docs/4": Reply(status=403), "/docs/5": Reply(status=404)}
    result = rorqual.recrawl("crawl", all=True, workers=1)
    assert (result.stop_reason, result.changes["changed"], result.changes["gone"]) == ("finished", 2, 1)


def test_a_file_that_a_stranger_gets_less_of_is_no_change(serve, crawl):
    members = Members(STRANGERS_GET["a redirect"], extra=links("/logout"), is_all_private=True)
    members.home = ["/a.txt", *DOCUMENTS]
    site = serve({"/a.txt": lambda _: text("all entries" if members.lasts else "public entries")}, default=members)
    crawl(site.url, cookies=cookies(), soft_404s=False)
    members.lasts = 0
    result = rorqual.recrawl("crawl", all=True, workers=1)
    assert (result.stop_reason, result.changes["changed"]) == ("login-lost", 0)


def test_check_gives_no_verdict_on_half_a_site(serve):
    site = serve(default=Members(STRANGERS_GET["403"], lasts=3))
    assert "does not work" in cli("check", site.url, "--cookies", cookies(), expect=3).stderr


def test_a_login_page_that_passes_members_on_stops_nothing(serve, crawl):
    site = serve({"/": redirect("/login"), "/login": redirect("/desk"), "/desk": "Welcome"})
    assert ok_urls(crawl(site.url, cookies=cookies())) == {site / "desk"}


def test_a_login_page_that_renews_the_session_by_itself_stops_nothing(serve, crawl):
    def page(request):
        if request.target.startswith("/login"):
            members.log_in()
            back = request.target.partition("next=")[2] or "/"
            return Reply(status=302, headers={"Location": back, "Set-Cookie": f"sid={members.session}; Path=/"})
        members.refusal = redirect(f"/login?next={request.target}")
        return members(request)

    members = Members(None, lasts=8)
    members.home = DOCUMENTS
    site = serve(default=page)
    assert len(ok_urls(crawl(site.url, cookies=cookies(), soft_404s=False))) == 21


def test_a_seed_that_offers_a_login_and_no_logout_gets_a_hint(serve, crawl):
    site = serve({"/": links("/login"), "/login": FORM})
    result = crawl(site.url, cookies=cookies()).result
    assert result.stop_reason == "finished"
    assert result.notes[0].startswith(f"{site.url} offers a login and no logout, so the cookies may not log in")
