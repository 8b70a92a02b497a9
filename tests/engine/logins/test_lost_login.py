"""A lost login stops the crawl and leaves no trace among the pages. What only looks like one does not."""

import itertools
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
LOGOUT = links("/logout")
STRANGERS_GET = {
    "a redirect": redirect("/login?next=/docs"),
    "a redirect to anywhere": redirect("/portail"),
    "401": Reply("Who are you?", 401),
    "403": Reply("No.", 403),
    "404": Reply("No such page", 404),
    "the form": Reply(FORM),
    "a notice": Reply("<title>Permission denied</title>Please log in."),
    "440": Reply("Login Time-out", 440),
    "400": Reply("Invalid session", 400),
    "a notice in other words": Reply("<title>Сеанс истёк</title><input type=email>"),
    "a notice in plain text": text("expired"),
    "a redirect for good": Reply(status=301, headers={"Location": "/portail"}),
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
    assert f" redirects to {site / 'login'}. It was lost at {site / 'docs/3'}, " in done.stderr
    assert "Log in again, and run the same command" in done.stderr


@pytest.mark.slow_after_first
@pytest.mark.parametrize("refusal", ["a redirect", "403", "the form", "a notice", "440", "a notice in other words"])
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


@pytest.mark.slow_after_first
@pytest.mark.parametrize("first_id", [10**9, 7])
def test_a_notice_may_repeat_the_address_and_give_an_id(serve, crawl, first_id):
    def page(request):
        members.refusal = f"<title>Oops</title>No {request.target} for you (request {next(numbers)})"
        return members(request)

    numbers = itertools.count(first_id)
    members = Members(None, lasts=8)
    result = crawl(serve(default=page).url, cookies=cookies(), soft_404s=False).result
    assert (result.stop_reason, archived_documents()) == ("login-lost", [True] * 8)


@pytest.mark.slow
def test_pages_that_are_alike_or_change_alike_stop_nothing(serve, crawl):
    members = Members(None)
    members.home = [*members.home, "/a", "/a/index"]
    empty = dict.fromkeys(DOCUMENTS[10:], "<title>Shelf</title>Nothing here yet")
    site = serve(empty | dict.fromkeys(["/a", "/a/index"], "<title>Old</title>"), default=members)
    assert len(ok_urls(crawl(site.url, cookies=cookies(), soft_404s=False))) == 25
    site.routes |= dict.fromkeys(["/a", "/a/index"], "<title>New</title>")
    site.routes |= dict.fromkeys(DOCUMENTS[3:6], "<title>Sold out</title>")
    result = rorqual.recrawl("crawl", all=True, workers=1)
    assert (result.stop_reason, result.changes["changed"]) == ("finished", 5)


@pytest.mark.slow_after_first
@pytest.mark.parametrize(
    ("answer", "extra"),
    [("<title>Archived</title>", ""), (f"<title>Archived</title>{LOGOUT}", LOGOUT), (redirect("/"), "")],
    ids=["a notice", "a notice with a logout link", "a redirect"],
)
def test_a_section_that_is_withdrawn_for_members_is_a_change(serve, crawl, answer, extra):
    members = Members(STRANGERS_GET["a redirect"], extra=extra)
    site = serve(default=members)
    crawl(site.url, cookies=cookies(), soft_404s=False)
    site.routes = dict.fromkeys(DOCUMENTS, lambda request: answer if request.headers.get("cookie") else members.refusal)
    result = rorqual.recrawl("crawl", all=True, workers=1)
    assert (result.stop_reason, result.changes["changed"]) == ("finished", 20)


@pytest.mark.slow
def test_a_section_that_has_moved_for_everyone_is_a_change(serve, crawl):
    site = serve(default=Members(STRANGERS_GET["a redirect"], extra=LOGOUT))
    crawl(site.url, cookies=cookies(), soft_404s=False)
    site.routes = dict.fromkeys(DOCUMENTS, redirect("/"))
    result = rorqual.recrawl("crawl", all=True, workers=1)
    assert (result.stop_reason, result.changes["changed"]) == ("finished", 20)


@pytest.mark.slow
def test_a_notice_of_expiry_need_not_be_what_a_visitor_without_cookies_gets(serve, crawl):
    def page(request):
        return members(request) if request.headers.get("cookie") else redirect("/login")

    members = Members(STRANGERS_GET["a notice in other words"], lasts=8, extra=LOGOUT, is_all_private=True)
    result = crawl(serve(default=page).url, cookies=cookies(), soft_404s=False).result
    assert (result.stop_reason, archived_documents()) == ("login-lost", [True] * 8)


def test_addresses_of_one_page_whose_sidebar_changes_stop_nothing(serve, crawl):
    def project(_):
        return f"<title>Project</title>Recently seen: {next(recent, 'all')}{LOGOUT}"

    recent = iter(["one", "two", "three"])
    members = Members(STRANGERS_GET["a redirect"], extra=LOGOUT)
    members.home = [f"/project?jump={letter}" for letter in "abcdefgh"]
    site = serve(dict.fromkeys(members.home, project), default=members)
    assert crawl(site.url, cookies=cookies(), soft_404s=False).result.stop_reason == "finished"


def with_unsigned_logout(serve, place):
    def leave(_):
        members.lasts = 0
        return members.refusal

    members = Members(STRANGERS_GET["a redirect"], extra=links("/tschuess"), is_all_private=True)
    members.home = [*DOCUMENTS[:place], "/tschuess", *DOCUMENTS[place:]]
    return members, serve({"/tschuess": leave}, default=members)


@pytest.mark.on_both
def test_a_logout_without_a_sign_is_named_and_the_next_login_gets_the_rest(serve, crawl):
    members, site = with_unsigned_logout(serve, 0)
    assert f"It was lost at {site / 'tschuess'}" in crawl(site.url, cookies=cookies()).result.notes[0]
    collection = crawl(site.url, cookies=members.log_in())
    assert (collection.result.stop_reason, archived_documents()) == ("finished", [True] * 20)
    assert collection.why(site / "tschuess").outcome == "action"
    assert f"{site / 'tschuess'} ends the login, so it is no longer followed." in collection.result.notes
    assert rorqual.recrawl("crawl", all=True, workers=1, cookies=members.log_in()).stop_reason == "finished"
    assert site.asked.count("/tschuess") == 2
    crawl(site.url, cookies=members.log_in(), allow=["*/tschuess"])
    assert site.asked.count("/tschuess") == 3


@pytest.mark.slow
@pytest.mark.parametrize(("place", "losses"), [(10, 2), (20, 1)])
def test_a_logout_that_could_be_a_session_running_out_is_tried_on_a_new_one(serve, crawl, place, losses):
    members, site = with_unsigned_logout(serve, place)
    for _ in range(losses):
        assert crawl(site.url, cookies=members.log_in()).result.stop_reason == "login-lost"
    assert archived_documents() == [True] * 20
    collection = crawl(site.url, cookies=members.log_in())
    assert (collection.result.stop_reason, collection.result.refused) == ("finished", {"action": 1})


@pytest.mark.slow
def test_sessions_that_run_out_twice_at_the_same_page_lose_no_page(serve, crawl):
    members = Members(STRANGERS_GET["a redirect"], lasts=10)
    site = serve(default=members)
    crawl(site.url, cookies=cookies())
    members.log_in()
    members.lasts = 9
    for _ in range(2):  # The second time, the cookies are dead from the start.
        assert crawl(site.url, cookies=cookies(members.session)).result.stop_reason == "login-lost"
    assert len(ok_urls(crawl(site.url, cookies=members.log_in()))) == 23


@pytest.mark.slow
def test_a_403_that_says_when_to_come_back_is_a_rate_limit(serve, crawl):
    answers = ["page", Reply("Slow down", 403, headers={"Retry-After": "1"}), "page"]
    site = serve({"/docs/5": answers}, default=Members(None))
    crawl(site.url, cookies=cookies(), soft_404s=False)
    result = rorqual.recrawl("crawl", all=True, workers=1)
    assert (result.stop_reason, result.statuses, result.changes["changed"]) == ("finished", {200: 23}, 0)
    [(refusal, following)] = [pair for pair in itertools.pairwise(site.log) if pair[0].status == 403]
    assert following.started - refusal.ended >= 1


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
