"""A callback's passwords and credential headers are sent, and stored nowhere but in `cookies.sqlite`."""

import hashlib
import json
import stat
import subprocess
from pathlib import Path
from urllib.parse import parse_qsl, quote_plus

import pytest

import rorqual
from rorqual.lab import Reply
from rorqual.lab.messages import redirect
from tests.helpers import assert_archive_is_valid, cli, everything_stored, links
from tests.support.club import FIELDS, PASSWORD, USER, Club

pytestmark = pytest.mark.on_both_if_asked

KEY = "Zq81xKw0PbT5vN3mRc7d"
SPELT = [PASSWORD, quote_plus(PASSWORD), quote_plus(PASSWORD, encoding="latin-1"), json.dumps(PASSWORD)[1:-1]]


@pytest.fixture
def club(closing):
    return lambda *arguments, **traits: closing(Club(*arguments, **traits))


def log_in(page):
    page.submit("form", {"user": USER, "word": PASSWORD}, callback=home)


def home(page):
    for link in page.css("a[href*=docs]"):
        page.follow(link, callback=document)


def document(page):
    yield {"text": page.text}


def with_token(page):
    token = page.json()["access_token"]
    page.follow("/data", form={"t": token}, headers={"Authorization": f"Bearer {token}"}, callback=document)


def leaks(*secrets):
    """Those that are found in a copy of the folder without `cookies.sqlite`, or in an export."""
    # In another process, as closing a file of the catalog here would drop this one's locks on it.
    subprocess.run("rm -rf shared && cp -r crawl shared && rm -f shared/cookies.sqlite", shell=True, check=True)
    cli("export", "warc", "-o", "shared/all.warc.gz")
    stored = everything_stored("shared")
    return [secret for secret in secrets if secret.encode() in stored]


@pytest.mark.on_both
def test_a_callback_logs_in_the_session_that_it_had(club, crawl):
    site = club(renews_cookie=False, encoding="iso-8859-1")
    collection = crawl(site.door, on_page=log_in, scope="page", workers=2)
    assert (["Text of" in item["text"] for item in collection.items()], len(site.tries)) == ([True] * 12, 1)
    [body] = [visit.body for visit in site.visits if visit.body]
    assert leaks(*SPELT, *site.sessions, hashlib.sha256(body).hexdigest()[:32]) == []
    assert stat.S_IMODE(Path("crawl").stat().st_mode) == 0o700
    assert collection.scrape(log_in).missing == []
    assert not any(spelling.encode() in Path("crawl/cookies.sqlite").read_bytes() for spelling in SPELT)
    assert_archive_is_valid()


def test_a_resume_sends_the_password_and_a_copy_without_it_is_scraped_again(club, crawl, closing):
    site = club(documents=3)
    assert (crawl(site.door, on_page=log_in, scope="page", max_pages=1).result.items, site.tries) == (0, [])
    assert leaks(*SPELT) == []
    assert crawl(on_page=log_in, max_pages=2).result.stop_reason == "max-pages"
    assert (len(list(crawl(on_page=log_in).items())), len(site.tries)) == (3, 1)
    for _ in range(2):
        scraped = closing(rorqual.Collection("crawl")).scrape(log_in)
        assert (scraped.items, scraped.missing) == (3, [])
        Path("crawl/cookies.sqlite").unlink()


@pytest.mark.slow
def test_a_stand_in_is_never_sent(club, crawl):
    site = club()
    crawl(site.door, on_page=log_in, scope="page", max_pages=1)
    Path("crawl/cookies.sqlite").unlink()
    assert (crawl(on_page=log_in).result.refused["body-withheld"], site.tries) == (1, [])


def test_every_way_to_give_a_secret(club, crawl):
    def echo(visit, _):
        return Reply(f"{visit.headers.get('Authorization')} {visit.headers.get('X-Api-Key')}")

    def ask(page):
        page.submit("#parts", {"word": PASSWORD}, callback=document)
        page.submit("#query", {"word": PASSWORD}, callback=document)
        for password in (PASSWORD, KEY):
            page.follow("/moved", form={"user": "ann", "userPwd": password, "passport": "public-1"}, callback=document)
        page.follow("/json", json={"login": [{"password": PASSWORD, "remember_password": True}]}, callback=document)
        page.follow("/echo", headers={"Authorization": f"Bearer {KEY}", "X-Shop": "public-2"}, callback=document)
        page.follow("/echo", json={}, headers={"X-Api-Key": KEY}, callback=document)

    forms = (
        f'<form id="parts" action="/parts" method="post" enctype="multipart/form-data">{FIELDS}</form>'
        f'<form id="query" action="/query">{FIELDS}</form>'
    )
    routes = dict.fromkeys(["/parts", "/query", "/form", "/json"], "Thanks")
    site = club({**routes, "/moved": redirect("/form", 307), "/echo": echo}, form=forms)
    assert crawl(site.door, on_page=ask, scope="page").result.items == 7
    sent = {visit.target.partition("?")[0]: visit for visit in site.visits}
    assert PASSWORD.encode() in sent["/parts"].body
    assert quote_plus(PASSWORD) in sent["/query"].target
    assert json.loads(sent["/json"].body) == {"login": [{"password": PASSWORD, "remember_password": True}]}
    forms = [dict(parse_qsl(visit.body.decode())) for visit in site.visits if visit.target == "/form"]
    assert [each["userPwd"] for each in forms] == [PASSWORD, KEY]
    echoed = [visit.headers for visit in site.visits if visit.target == "/echo"]
    assert {each.get("Authorization") or each["X-Api-Key"] for each in echoed} == {f"Bearer {KEY}", KEY}
    assert leaks(*SPELT, KEY, "public-1", "public-2") == ["public-1", "public-2"]


def test_a_token_from_an_api_goes_back_as_it_came(club, crawl):
    def start(page):
        page.follow("/token", json={"password": PASSWORD}, callback=with_token)

    token = f"{KEY}+/="
    answer = Reply(json.dumps({"access_token": token}), content_type="application/json")
    site = club({"/token": answer, "/data": "Data"})
    crawl(site.door, on_page=start, scope="page")
    [visit] = [visit for visit in site.visits if visit.target == "/data"]
    assert (visit.headers["Authorization"], parse_qsl(visit.body.decode())) == (f"Bearer {token}", [("t", token)])
    assert leaks(KEY) == []


def test_a_form_of_a_logged_in_crawl_gets_its_token_back(club, crawl):
    def order(visit, session):
        if visit.method == "GET":
            return site.door_page(
                session, form='<form method="post"><input type="hidden" name="csrf" value="{token}"></form>'
            )
        return f"Valid: {dict(parse_qsl(visit.body.decode()))['csrf'] in session['tokens']}"

    def parse(page):
        page.submit("form", callback=document)

    site = club({"/order": order}, logout=links("/logout"))
    collection = crawl(site.url + "order", on_page=parse, scope="page", login=site.door, auth=f"{USER}:{PASSWORD}")
    assert list(collection.items()) == [{"text": "Valid: True"}]
    assert leaks(*site.issued) == []


def test_a_scraper_without_secrets_leaves_the_collection_as_it_was(club, crawl):
    def ask(page):
        page.follow("/find", form={"passengers": 2}, headers={"X-CSRF-Token": KEY}, callback=document)

    assert crawl(club({"/find": "Found"}).door, on_page=ask, scope="page").result.items == 1
    assert not Path("crawl/cookies.sqlite").exists()
