"""Scrapers whose requests belong to a login's session."""

from urllib.parse import parse_qsl

import pytest

import rorqual
from rorqual.lab import Reply
from rorqual.lab.messages import redirect
from tests.helpers import links
from tests.support.club import AUTH, PASSWORD, USER, Club


@pytest.fixture
def club(closing):
    """Members have three forms, whose tokens and results are kept in the session."""

    def form(visit, session):
        if session["left"] <= 0:
            return redirect("/door")
        field = f"<input type=hidden name=page value={visit.target[-1]}>"
        body = f"<form method=post action=/ask><input type=hidden name=csrf value={{token}}>{field}</form>"
        return site.door_page(session, form=body).replace("Door", "Form") + site.logout

    def ask(visit, session):
        fields = dict(parse_qsl(visit.body.decode()))
        if fields["csrf"] not in session["tokens"]:
            return Reply("Forged", 403)
        session["result"] = fields["page"]
        site.asked.append(fields["page"])
        if fields["page"] == site.ends_at:
            session["left"] = 0
        return redirect("/result", 303)

    def result(visit, session):
        return f"<p>{session.get('result')}</p>{site.logout}" if session["left"] > 0 else redirect("/door")

    forms = {f"/form/{number}": form for number in range(3)}
    home = {"/": lambda visit, session: links(*forms) + site.logout if session["left"] > 0 else redirect("/door")}
    site = closing(Club({**forms, **home, "POST /ask": ask, "/result": result}, asked=[], ends_at=None))
    return site


def parse(page):
    for link in page.css("a[href*=form]"):
        page.follow(link, callback=fill)


def fill(page):
    page.submit("form", callback=read)


def read(page):
    return {"result": page.css_first("p").text}


def results_in(collection):
    return sorted(item["result"] for item in collection.items())


@pytest.mark.on_both
@pytest.mark.parametrize("has_lasted", [True, False])
def test_a_resume_keeps_its_session_or_gets_the_forms_again(club, crawl, has_lasted):
    crawl(club.url, on_page=parse, scope="page", login=club.door, auth=AUTH, max_pages=5)
    assert len(club.asked) < 3
    if not has_lasted:
        club.sessions.clear()
    collection = crawl(on_page=parse, auth=AUTH)
    assert (results_in(collection), sorted(club.asked)) == (["0", "1", "2"], ["0", "1", "2"])
    assert (sum(visit.target == "/ask" for visit in club.visits), len(club.tries)) == (3, 1 if has_lasted else 2)
    assert collection.result.notes == []


def test_a_new_session_does_not_answer_for_the_post_of_an_old_one(club, crawl):
    club.ends_at = "1"
    collection = crawl(club.url, on_page=parse, scope="page", login=club.door, auth=AUTH)
    assert (results_in(collection), sorted(club.asked)) == (["0", "2"], ["0", "1", "2"])
    assert [page.url for page in collection.pages(outcome="session-ended") if page.method == "GET"] == [
        club.url + "result"
    ]
    assert "session-ended" in collection.result.notes[-1]


def log_in(page):
    page.submit("form", {"user": USER, "word": PASSWORD}, callback=parse)


def test_a_recrawl_keeps_the_items_when_a_callbacks_login_is_lost(club, crawl):
    collection = crawl(club.door, on_page=log_in, scope="page")
    club.sessions.clear()
    assert rorqual.recrawl(all=True, on_page=log_in).stop_reason == "login-lost"
    assert results_in(collection) == ["0", "1", "2"]


def test_a_recrawl_sends_a_corrected_password(club, crawl):
    collection = crawl(club.door, on_page=lambda page: page.submit("form", {"word": "no"}, parse), scope="page")
    rorqual.recrawl(all=True, on_page=log_in)
    assert (results_in(collection), len(club.tries)) == (["0", "1", "2"], 2)
