"""`--login`: finding the form, trying the password once, and logging in again."""

import itertools
import json
from pathlib import Path
from urllib.parse import parse_qsl, quote_plus

import pytest

import rorqual
from rorqual.lab import Reply
from rorqual.lab.messages import redirect
from tests.helpers import cli, everything_stored, links, text, tls_context, warc_records
from tests.support.club import AUTH, FIELDS, FORM, PASSWORD, TOKEN, USER, Club

pytestmark = pytest.mark.on_both_if_asked

SEARCH = '<form action="/find"><input name="q"><button>Search</button></form>'
SIGN_UP = '<form method="post" action="/new"><input name="user"><input type="password" name="word">{}</form>'
NEWS = '<form method="post" action="/new"><input type="email" name="email"><button>Subscribe</button></form>'


@pytest.fixture
def club(closing):
    return lambda *arguments, **traits: closing(Club(*arguments, **traits))


@pytest.fixture
def enter(crawl):
    def run(site, **options):
        return crawl(site.url, **{"login": site.door, "auth": AUTH, "soft_404s": False, **options})

    return run


def archived_documents():
    """Every response in the archive for a document, and whether it is the document."""
    responses = [record for record in warc_records() if record.type in ("response", "revisit")]
    return [b"Text of /docs/" in record.block for record in responses if "/docs/" in record.url]


def assert_nothing_leaked(site, said=""):
    stored = everything_stored() + said.encode()
    for password in (PASSWORD, quote_plus(PASSWORD), json.dumps(PASSWORD)[1:-1]):
        assert password.encode() not in stored
    Path("crawl/cookies.sqlite").unlink()
    stored = everything_stored() + said.encode()
    assert [secret for secret in site.issued if secret.encode() in stored] == []
    assert not any("Authorization" in visit.headers for visit in site.visits)


@pytest.mark.on_both
def test_the_command_logs_in_and_stores_no_secret(club):
    site = club(lasts=5, needs={"realm": "staff", "pin": "90817263"})
    fields = ["--login-field", "realm=staff", "--login-field", "pin=90817263"]
    done = cli("crawl", site.url, "--login", site.door, "--auth", AUTH, *fields, "--workers", 2)
    assert (archived_documents(), len(site.tries)) == ([True] * 12, 3)
    assert b"90817263" not in everything_stored()
    assert_nothing_leaked(site, done.stdout + done.stderr)


def form(fields=FIELDS, buttons="<button>Go</button>", attributes='method="post"'):
    return f"<form {attributes}>{fields}{buttons}</form>"


KINDS = {
    "other forms first": {
        "form": SEARCH
        + NEWS
        + SIGN_UP.format('<input type="password" name="again">')
        + SIGN_UP.format("<button>Register</button>")
        + FORM,
        "routes": {"/new": Reply(status=500)},
    },
    "an email field among others": {
        "form": form(
            f'<input name="search"><input name="trap" style="display: none">{TOKEN}<input type="email" name="user">'
            '<input name="branch"><input type="password" name="word">'
        )
    },
    "a named button after another": {
        "form": form(
            buttons='<input type="submit" name="do" value="Sign up"><input type="submit" name="do" value="Log in">'
        ),
        "needs": {"do": "Log in"},
    },
    "Latin-1, and another path": {"encoding": "iso-8859-1", "form": form(attributes='method="post" action="/check"')},
    "200 with no sign": {"welcome": "Hello", "logout": "", "renews_cookie": False},
    "200 with a logout link": {"welcome": links("/logout")},
    "an address that only sounds like another form's": {
        "form": form(attributes='method="post" action="/exchange?next=/search"')
    },
    "a landing page that takes a voucher": {
        "welcome": links("/logout") + form('<input name="code" class="footprint">')
    },
    "204": {"welcome": Reply(status=204)},
    "a missing landing page": {"welcome": redirect("/nowhere"), "logout": ""},
    "a logout link for everyone": {"page": links("/logout") + "{message}{form}"},
}


@pytest.mark.slow_after_first
@pytest.mark.parametrize("kind", KINDS)
def test_kinds_of_forms(club, enter, kind):
    site = club(**KINDS[kind])
    assert enter(site).result.stop_reason == "finished"
    assert (archived_documents(), [visit.method for visit in site.visits].count("POST")) == ([True] * 12, 1)


def test_a_redirect_to_a_form_of_two_pages(club, enter):
    def take_name(visit, session):
        session["said"] = dict(parse_qsl(visit.body.decode()))
        return site.door_page(
            session, form=form(f'{TOKEN}<input type="password" name="word">', attributes='method="post" action="/door"')
        )

    first = form(f'{TOKEN}<input name="user">', "<button>Next</button>", 'method="post" action="/name"')
    site = club({"/account": redirect("/door?next=/"), "/name": take_name}, form=NEWS + first)
    enter(site, login=site.url + "account")
    assert (archived_documents(), len(site.tries)) == ([True] * 12, 1)


REFUSALS = {
    "the form again": ({}, 'was refused ("No entry with (redacted).")'),
    "a redirect back": ({"refusal": redirect("/door?failed")}, "was refused;"),
    "401": ({"refusal": text("Go away", status=401)}, 'was refused with status 401 ("Go away")'),
    "200 with no form": ({"refusal": "<p>Wrong password.\x1b[2J"}, 'was refused ("Wrong password.'),
    "other words": ({"refusal": "<p>Неверно"}, "has opened no page"),
    "a closed seed": ({"refusal": "<p>Неверно", "routes": {"/": redirect("/door")}}, 'logged out ("Неверно")'),
    "500": ({"refusal": Reply(status=500)}, "answered the login with status 500"),
}


@pytest.mark.slow_after_first
@pytest.mark.parametrize("kind", REFUSALS)
def test_a_wrong_password_is_one_error_after_one_try(club, kind):
    traits, message = REFUSALS[kind]
    site = club(**traits, password="another")
    done = cli("crawl", site.url, "--login", site.door, "--auth", AUTH, "--workers", 2, expect=3)
    said = done.stdout + done.stderr
    assert (said.count(message), len(site.tries), archived_documents()) == (1, 1, []), said
    assert "\x1b" not in said
    assert_nothing_leaked(site, said)


@pytest.mark.on_both
def test_the_hosts_of_several_workers_share_one_try_and_one_session(club, crawl):
    sites = [club(lasts=20) for _ in range(4)]
    for each in sites[1:]:
        each.sessions = sites[0].sessions
    options = {"login": sites[0].door, "workers": 2, "exclude": ["*/door"]}
    with pytest.raises(rorqual.RorqualError, match="was refused"):
        crawl([each.url for each in sites], auth="ann:wrong", **options)
    assert len(sites[0].tries) == 1
    assert crawl([each.url for each in sites], auth=AUTH, **options).result.stop_reason == "finished"
    documents = [page for page in crawl(auth=AUTH).pages() if "/docs/" in page.url]
    assert [page.status for page in documents] == [200] * 48
    assert len(sites[0].tries) <= 5


def test_a_password_that_changes_half_way_is_tried_once(club, enter):
    def change(*_):
        site.password = "another"
        site.sessions.clear()
        return "Changed"

    site = club({"/docs/5": change})
    result = enter(site).result
    assert (result.stop_reason, len(site.tries), "was refused" in result.notes[0]) == ("login-lost", 2, True)
    assert enter(site, auth=f"{USER}:another").result.stop_reason == "finished"
    assert sum(archived_documents()) == 11


NO_WAY = {
    "no form": (SEARCH + NEWS + SIGN_UP.format("<button>Create account</button>"), "has no login form"),
    "a page that a script makes": ('<div id="app"></div><script src="/app.js"></script>', "if a script makes the form"),
    "a form that a script sends": (form(attributes=""), "is sent by a script"),
    "a CAPTCHA": (form(FIELDS + '<div class="g-recaptcha"></div>'), "asks for a CAPTCHA"),
}


@pytest.mark.slow_after_first
@pytest.mark.parametrize("kind", NO_WAY)
def test_a_page_that_cannot_log_in_gets_no_password(club, enter, kind):
    site = club(form=NO_WAY[kind][0])
    with pytest.raises(rorqual.RorqualError, match=NO_WAY[kind][1]):
        enter(site)
    assert [visit.target for visit in site.visits] == ["/robots.txt", "/door"]


@pytest.mark.slow
def test_a_second_code_is_an_error_unless_it_is_given(club, enter):
    site = club({"/code": redirect("/")}, welcome=form('<input name="otp">', attributes='method="post" action="/code"'))
    with pytest.raises(rorqual.RorqualError, match="asks for a second code"):
        enter(site)
    assert enter(site, login_field={"otp": "123456"}).result.stop_reason == "finished"
    assert [visit.body for visit in site.visits if visit.target == "/code"] == [b"otp=123456"]


@pytest.mark.slow_after_first
@pytest.mark.parametrize("way", ["action", "307"])
def test_the_password_goes_to_no_other_site(club, enter, way):
    other = club()
    site = (
        club(form=form(attributes=f'method="post" action="{other.door}"'))
        if way == "action"
        else club({"POST /door": redirect(other.door, 307)})
    )
    with pytest.raises(rorqual.RorqualError, match=f"would send the password to 127.0.0.1:{other.server_port}"):
        enter(site)
    assert other.visits == []


@pytest.mark.slow
def test_the_password_does_not_go_from_https_to_http(club, enter):
    plain = club()
    site = club({"/door": redirect(plain.door)}, tls=tls_context())
    with pytest.raises(rorqual.RorqualError, match="unencrypted"):
        enter(site, insecure=True, credential_hosts=[site.url[:-1], plain.url[:-1]])
    assert plain.tries == []


def test_the_login_keeps_the_guard(club, enter):
    other = club()
    site = club({"/door": redirect(other.door.replace("127.0.0.1", "localhost"))})
    with pytest.raises(rorqual.RorqualError, match="private-address"):
        enter(site, trust_seeds=False, allow_private_host=[f"127.0.0.1:{site.server_port}"])
    assert other.visits == []


def test_the_login_keeps_the_delay_and_only_it_may_open_its_page(club, enter):
    rules = text("User-agent: *\nDisallow: /door\nDisallow: /desk\nCrawl-delay: 0.1")
    site = club({"/robots.txt": rules}, documents=2, welcome=redirect("/desk"))
    collection = enter(site)
    assert (archived_documents(), collection.why(site.door).outcome) == ([True] * 2, "disallowed")
    assert "/desk" not in [visit.target for visit in site.visits]
    assert min(later.time - earlier.time for earlier, later in itertools.pairwise(site.visits)) >= 0.1


@pytest.mark.slow
def test_rules_that_only_members_see_are_obeyed(club, enter):
    def rules(_, session):
        return text("User-agent: *\nDisallow: /docs/1") if session["left"] else redirect("/door")

    enter(club({"/robots.txt": rules}, documents=3))
    assert archived_documents() == [True] * 2


STRANGERS_GET = {
    "a redirect": redirect("/door"),
    "the form": None,
    "403": Reply("No.", 403),
    "other words": "<title>Сеанс истёк</title>",
}


@pytest.mark.slow_after_first
@pytest.mark.parametrize(
    ("refusal", "lasts", "logout", "connections"),
    [
        ("a redirect", 5, "", 1),
        ("the form", 1, links("/logout"), 1),
        ("403", 3, links("/logout"), 4),
        ("other words", 11, "", 1),
    ],
)
def test_sessions_that_end_lose_no_page(club, enter, refusal, lasts, logout, connections):
    site = club(lasts=lasts, logout=logout, turned_away=STRANGERS_GET[refusal])
    result = enter(site, host_connections=connections).result
    assert (result.stop_reason, archived_documents()) == ("finished", [True] * 12)


@pytest.mark.slow_after_first
@pytest.mark.parametrize(
    ("welcome", "documents"), [(redirect("/"), 1), (links("/logout"), 12)], ids=["redirect", "200"]
)
def test_a_login_that_never_sticks_is_given_up(club, enter, welcome, documents):
    site = club(lasts=0, welcome=welcome, documents=documents)
    result = enter(site).result
    assert (result.stop_reason, "does not last" in result.notes[0], archived_documents()) == ("login-lost", True, [])
    assert len(site.tries) <= 3


@pytest.mark.slow_after_first
@pytest.mark.parametrize("logout", ["", links("/logout")], ids=["plain", "a logout link"])
def test_pages_of_another_group_are_stored_as_they_came(club, enter, logout):
    closed = [f"/docs/{number}" for number in range(6)]
    site = club(dict.fromkeys(closed, redirect("/door")), logout=logout)
    result = enter(site).result
    assert (result.stop_reason, result.statuses[302], sum(archived_documents()), len(site.tries)) == (
        "finished",
        6,
        6,
        1,
    )


@pytest.mark.slow_after_first
@pytest.mark.parametrize("place", [0, 11])
def test_a_logout_link_with_no_sign_costs_no_page(club, enter, place):
    def leave(_, session):
        session["left"] = 0
        return redirect("/door")

    site = club({f"/docs/{place}": leave})
    result = enter(site).result
    assert (result.stop_reason, result.statuses, len(site.tries) <= 4) == ("finished", {200: 13}, True)
    assert f"{site.url}docs/{place} ends the login, so it is no longer followed." in result.notes


def test_a_post_that_met_an_ended_session_is_sent_again_only_on_request(club, enter):
    def order(_, session):
        if len(site.tries) == 1:
            session["left"] = 0
        return "Ordered" if session["left"] else redirect("/door")

    def parse(page):
        if page.url.endswith("/docs/1"):
            page.follow("/order", form={"item": 1})

    site = club({"/order": order}, documents=2)
    assert enter(site, on_page=parse).result.failed == {"maybe-sent": 1}
    assert [page.text for page in enter(site, on_page=parse, retry_failed=True).pages() if page.method == "POST"] == [
        "Ordered"
    ]


@pytest.mark.slow
def test_a_resume_a_recrawl_and_a_check_log_in_by_the_saved_settings(club, monkeypatch):
    site = club(lasts=7, needs={"realm": "staff"})
    monkeypatch.setenv("CLUB", AUTH)
    login = ["--login", site.door, "--auth", "env:CLUB", "--login-field", "realm=staff"]
    cli("crawl", site.url, *login, "--max-pages", 4)
    for command in (["crawl"], ["recrawl", "--all"]):
        site.sessions.clear()
        result = json.loads(cli(*command, "--json").stdout)
    assert (result["statuses"], result["changes"]["unchanged"]) == ({"200": 14}, 13)  # The door has a new token.
    cli("check", site.url, *login, "--fail-on", "never")


@pytest.mark.slow
def test_a_sites_own_password_stays_out_of_the_form(club, serve, crawl):
    site = club()
    other = serve({"/": "page"}, name="localhost")
    crawl([site.url, other.url], login=site.door, auth=AUTH, sites={other.host: {"auth": "bob:word"}})
    assert (other.request_for("/").headers["authorization"], len(site.tries)) == ("Basic Ym9iOndvcmQ=", 1)
    crawl(site.url, "second", sites={site.url: {"login": site.door, "auth": AUTH}})
    assert len(site.tries) == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"login": "http://127.0.0.1:1/"}, "--login needs --auth"),
        ({"login": "http://ann:word@127.0.0.1:1/"}, "cannot carry a password"),
        ({"login": "ftp://127.0.0.1:1/", "auth": AUTH}, "http or https URL"),
        ({"login_field": "realm=staff"}, "add --login"),
        ({"login_field": "realm"}, "is not NAME=VALUE"),
    ],
)
def test_mistakes(crawl, options, message):
    with pytest.raises(rorqual.UsageError, match=message):
        crawl("http://127.0.0.1:1/", **options)
