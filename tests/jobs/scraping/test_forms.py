"""`page.submit` and POSTs, from the callback's side."""

import itertools
from urllib.parse import parse_qsl

import pytest

import rorqual
from rorqual.lab import Reply
from rorqual.lab.messages import redirect
from tests.support.posting import FormSite
from tests.support.shop import items_of


class Desk:
    """Each row has a form whose token is new at every visit. An order's result is kept in the session."""

    def __init__(self, enctype="application/x-www-form-urlencoded"):
        self.enctype = enctype
        self.rows = ["cod", "hake"]
        self.tokens = itertools.count(1000)
        self.orders = []
        self.refuses = False

    def front(self, request):
        token = f'<input type=hidden name=csrf_token value="a+b/{next(self.tokens)}=">'
        start = f"<form method=post action=order enctype={self.enctype}>{token}<input name=count value=1>"
        return "".join(f"{start}<input type=hidden name=fish value={fish}></form>" for fish in self.rows)

    def order(self, request):
        self.orders.append(request.body)
        return Reply(status=403) if self.refuses else redirect("/done", 303)

    def routes(self):
        return {"/": self.front, "/order": self.order, "/done": lambda request: f"order {len(self.orders)}"}


def parse(page):
    for form in page.css("form"):
        page.submit(form, {"count": 3}, callback=receipt, context={"name": form.css_first("[name=fish]")["value"]})


def receipt(page):
    return page.context | {"receipt": page.text}


@pytest.mark.on_both
def test_each_submission_gets_its_own_answer_live_and_from_the_archive(closing, crawl):
    desk = Desk()
    collection = crawl(closing(FormSite(desk.routes())).url, on_page=parse, scope="page")
    fields = [("csrf_token", "a+b/1000="), ("count", "3")]
    assert [parse_qsl(body.decode()) for body in desk.orders] == [[*fields, ("fish", fish)] for fish in desk.rows]
    expected = [{"name": "cod", "receipt": "order 1"}, {"name": "hake", "receipt": "order 2"}]
    assert items_of(collection) == expected

    async def later(page):
        parse(page)

    for on_page in (parse, later):
        assert (collection.scrape(on_page).missing, items_of(collection), len(desk.orders)) == ([], expected, 2)


@pytest.mark.parametrize("enctype", ["application/x-www-form-urlencoded", "multipart/form-data"])
def test_a_new_token_sends_no_form_again_but_a_new_row_is_sent(closing, crawl, enctype):
    desk = Desk(enctype)
    collection = crawl(closing(FormSite(desk.routes())).url, on_page=parse, scope="page")
    desk.rows.insert(0, "ling")
    rorqual.recrawl(all=True, on_page=parse)
    assert [item["receipt"] for item in items_of(collection)] == ["order 1", "order 2", "order 3"]
    assert (collection.scrape(parse).missing, len(items_of(collection)), len(desk.orders)) == ([], 3, 3)


def test_a_form_that_was_refused_is_sent_with_its_new_token(closing, crawl):
    desk = Desk()
    desk.refuses = True
    collection = crawl(closing(FormSite(desk.routes())).url, on_page=parse, scope="page")
    desk.refuses = False
    rorqual.recrawl(all=True, on_page=parse)
    assert [item["receipt"] for item in items_of(collection)] == ["order 3", "order 4"]


@pytest.mark.parametrize(
    "form",
    [
        "<form method=post action='/next?_wpnonce={}'>",
        "<form method=post action=/next><input type=hidden name=javax.faces.ViewState value={}>",
        "<form method=post action=/next><input type=hidden name=page_token value={}>",
    ],
)
def test_tokens_of_other_frameworks(closing, crawl, form):
    tokens = itertools.count(1000)
    site = closing(FormSite({"/": lambda request: form.format(next(tokens))}))

    def ask(page):
        if not page.depth:
            page.submit("form")

    site.routes |= dict.fromkeys(["/next", "/next?_wpnonce=1000"], "sent")
    crawl(site.url, on_page=ask, scope="page")
    rorqual.recrawl(all=True, on_page=ask)
    assert len(site.posted) == 1


def send_carried_token(page):
    page.follow("/order", form={"t": page.context["csrf"]})


def test_a_token_that_is_carried_in_the_context(closing, crawl):
    tokens = itertools.count(1000)
    site = closing(FormSite({"/": lambda request: f"<p>{next(tokens)}", "/item": "item", "/order": "sent"}))

    def carry(page):
        if not page.depth:
            page.follow("/item", send_carried_token, context={"csrf": page.css_first("p").text})

    crawl(site.url, on_page=carry, scope="page")
    rorqual.recrawl(all=True, on_page=carry)
    assert site.posted == [b"t=1000"]


def test_the_items_of_a_post_that_is_no_longer_made_go(closing, crawl):
    editions = itertools.count()
    site = closing(FormSite({"/": lambda request: str(next(editions)), "/rows": lambda request: request.body.decode()}))

    def rows(page):
        return {"rows": page.text} if page.depth else page.follow("/rows", form={"edition": page.text})

    collection = crawl(site.url, on_page=rows, scope="page")
    rorqual.recrawl(all=True, on_page=rows)
    assert list(collection.items()) == [{"rows": "edition=1"}]


def test_a_postback_presses_no_button(closing, crawl):
    site = closing(FormSite({"/": "<form method=post action=/next><input type=submit name=delete></form>"}))
    crawl(site.url, on_page=lambda page: page.submit("form", {"__EVENTTARGET": "next"}), scope="page")
    assert site.posted == [b"__EVENTTARGET=next"]


def test_what_follow_sends(closing, crawl):
    site = closing(FormSite())

    def ask(page):
        if not page.depth:
            page.follow("/a", form={"q": "é &", "tag": [1, 2], "none": None})
            page.follow("/b?x=1", form=[("q", "é")], method="get", headers={"X-Kind": "b"})
            page.follow("/c", json={"a": [None]}, method="PUT")
            page.follow("/d", body="<a/>", headers={"content-type": "text/xml"})

    crawl(site.url, on_page=ask, scope="page")
    assert {each.target: (each.method, each.body, each.headers.get("content-type")) for each in site.asked} == {
        "/a": ("POST", b"q=%C3%A9+%26&tag=1&tag=2", "application/x-www-form-urlencoded"),
        "/b?x=1&q=%C3%A9": ("GET", b"", None),
        "/c": ("PUT", b'{"a":[null]}', "application/json"),
        "/d": ("POST", b"<a/>", "text/xml"),
    }
    assert [each.target for each in site.asked if each.headers.get("x-kind") == "b"] == ["/b?x=1&q=%C3%A9"]
