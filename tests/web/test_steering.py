"""Steering a crawl and changing its settings, by the dashboard's forms."""

import base64
import contextlib
import html
import itertools
import re
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlencode, urljoin

import pytest

import rorqual
from rorqual.lab import Reply
from rorqual.lab.messages import redirect
from rorqual.policy.schedule import next_time
from rorqual.web import create_app
from tests.helpers import ask, everything_stored, links, ok_urls, rebuilt, serving, tls_context, wait_until
from tests.support.club import PASSWORD, USER, Club


@pytest.fixture(autouse=True)
def _one_worker():
    Path("crawl").mkdir()
    Path("crawl/rorqual.toml").write_text('workers = 1\nrender = "never"\n')


def send(url, path, **fields):
    """The text of the page that a form leads to."""
    sent = ask(url + path, urlencode(fields), Content_Type="application/x-www-form-urlencoded", Accept="text/html")
    assert sent.status == 303
    return text_at(urljoin(url, sent.headers["Location"]).partition("#")[0])


def text_at(url):
    page = ask(url, Accept="text/html")
    text = html.unescape(page.body.decode())
    assert page.status == 200 and not re.search(r"\s--[a-z]|`rorqual|max-pages", text)
    return text


def state(url):
    return ask(url + "api/activity").json["state"]


def run(url, path, **fields):
    """Send a form that starts a crawl, and wait for its end."""
    assert 'role="alert"' not in send(url, path, **fields)
    wait_until(lambda: state(url) != "running")


def test_a_crawl_at_its_limit_stays_stopped_keeps_the_limit_and_can_be_recrawled(serve, served):
    site = serve({"/": links("shop/a", "shopping", *range(20))}, default="page")
    url = served()
    run(url, "crawl", seeds=site.url, max_pages=4)
    first = site.asked
    preview = send(url, "settings/exclusions", exclude=f"/shop\r\n {site.url} ")
    assert "/shop</code> matches 1 of" in preview and preview.count("would leave out the seed") == 1
    assert "exclude" not in Path("crawl/rorqual.toml").read_text()
    send(url, "settings/exclusions", exclude="/19", confirmed="yes")
    assert ask(url + "api/crawl", '{"exclude": ["/18"]}', Content_Type="application/json").json["state"] == "stopped"
    assert "at its limit of pages" in text_at(url) and site.asked == first and len(first) == 4
    run(url, "crawl/recrawl")
    assert site.asked == first * 2
    send(url, "settings/crawling", max_pages="")
    send(url, "settings/exclusions/remove", pattern="/18")
    run(url, "crawl/resume")
    assert "/18" in site.asked and "/19" not in site.asked


def test_each_button_pressed_twice_acts_once_and_settings_reach_a_running_crawl(serve, served):
    site = serve({"/": links("last", *range(500))}, default="page")
    url = served()

    def twice(path, **fields):
        with ThreadPoolExecutor() as pool:
            pages = list(pool.map(lambda _: send(url, path, **fields), range(2)))
        assert not any('role="alert"' in page for page in pages)
        return state(url)

    assert twice("crawl", seeds=site.url, delay="0.02", max_pages=400, exclude="") == "running"
    wait_until(lambda: len(site.asked) > 2)
    assert twice("crawl/pause") == "paused"
    assert "when you resume" in send(url, "settings/crawling", delay="100 ms") and state(url) == "paused"
    assert twice("crawl/resume", call=1) == "running"
    before = len(site.log)
    wait_until(lambda: len(site.log) > before + 3)
    assert all(b.started - a.started > 0.09 for a, b in itertools.pairwise(site.log[before:]))

    limit = len(site.asked) + 30
    assert "has taken it up" in send(url, "settings/crawling", delay="0", max_pages=limit)
    wait_until(lambda: state(url) == "stopped")
    assert len(site.asked) == limit
    assert twice("crawl/stop") == "stopped"
    twice("crawl/recrawl", call=3)
    wait_until(lambda: state(url) == "stopped")
    twice("crawl/recrawl", call=3)
    assert len(site.asked) == 2 * limit
    assert ask(url + "crawl/stop", Accept="text/html").headers["Location"] == "/"


@pytest.mark.slow
def test_an_exclusion_that_came_and_went_during_one_crawl_leaves_nothing_out(serve, served):
    site = serve({"/": links(*range(20), "shop/a")}, default="page")
    url = served()
    send(url, "crawl", seeds=site.url, delay="0.2")
    send(url, "settings/exclusions", exclude="/shop/", confirmed="yes")
    wait_until(lambda: ask(url + "api/status").json["refused"].get("excluded"))
    send(url, "crawl/stop")
    send(url, "settings/exclusions/remove", pattern="/shop/")
    run(url, "settings/crawling", delay="0", resume=1)
    assert site.asked.count("/shop/a") == 1


def test_a_second_site_is_asked_about_and_a_removed_seed_is_left_alone(serve, served):
    site = serve({"/": "one"})
    moved = Reply(status=301, headers={"Location": "/docs/"})
    other = serve({"/old/": moved, "/docs/": links("a") + "<img src=/logo>"}, default="page")
    url = served()
    run(url, "crawl", seeds=site.url)
    for path in ("crawl", "settings/seeds"):
        assert "Add another site" in send(url, path, seeds=other / "old/")
    assert other / "old/" in send(url, "settings/seeds", seeds=other / "old/", confirmed="yes")
    assert state(url) == "finished" and other.log == [] and "with the new settings" in text_at(url)
    run(url, "crawl/resume")
    assert other / "old/" not in send(url, "settings/seeds/remove", seed=other / "old/")
    asked = len(other.log)
    site.routes["/"] = links(other / "docs/b")
    run(url, "crawl/recrawl")
    with rorqual.Collection() as collection:
        assert len(other.log) == asked and site.asked == ["/", "/"] and other / "docs/a" in ok_urls(collection)
    assert seeds_after_a_rebuild("rebuilt") == [site.url]
    rorqual.recrawl("rebuilt", all=True, workers=1)
    assert len(other.log) == asked
    send(url, "settings/seeds", seeds=other / "old/", confirmed="yes")
    run(url, "crawl/resume")
    assert other.asked[-1] == "/docs/b"
    assert sorted(seeds_after_a_rebuild("rebuilt-again")) == sorted([site.url, other / "old/"])


def seeds_after_a_rebuild(copy):
    with rorqual.Collection(rebuilt(copy)) as collection:
        return collection.steering.seeds()


@pytest.mark.slow
def test_a_new_seed_may_redirect_to_one_that_was_removed(serve, served, crawl):
    site = serve({"/": ["one", links("a")]}, default="page")
    short = serve({"/": Reply(status=301, headers={"Location": site.url})})
    crawl(site.url)
    url = served()
    send(url, "settings/seeds/remove", seed=site.url)
    run(url, "crawl", seeds=short.url, confirmed="yes")
    run(url, "crawl/recrawl")
    assert site.asked[-1] == "/a"


@pytest.mark.slow
def test_a_crawl_from_elsewhere_is_taken_over_only_by_resume(serve, served):
    site = serve({"/": links(*range(500))}, default="page")
    elsewhere = rorqual.BackgroundCrawl(site.url, "crawl", delay=0.5, max_pages=20)
    try:
        url = served()
        wait_until(lambda: site.asked)
        assert "started elsewhere" in send(url, "settings/crawling", delay="0") and not elsewhere.outcome.done()
        send(url, "crawl/pause")
        run(url, "crawl/resume")
        assert elsewhere.outcome.result(60).pages < len(site.asked) == 20
    finally:
        elsewhere.cancel()


@pytest.mark.slow
def test_a_password_is_taken_as_typed_and_goes_to_its_own_site_alone(serve, monkeypatch):
    monkeypatch.setenv("KRILL", "not this")
    wanted = "Basic " + base64.b64encode(b"ann:env:KRILL").decode()
    site = serve(default=lambda request: "in" if request.headers.get("authorization") == wanted else Reply(status=401))
    other = serve(default="open")
    with serving(Path("crawl").resolve()) as url:
        assert "cannot be" in send(url, "settings/login", user="env", password="KRILL")
        assert "KRILL" not in send(url, "settings/login", user="ann", password="env:KRILL")
        run(url, "crawl", seeds=site.url)
        send(url, "settings/seeds", seeds=other.url, confirmed="yes")
        run(url, "crawl/resume")
    assert site.request_for("/").headers["authorization"] == wanted
    assert "authorization" not in other.request_for("/").headers and b"KRILL" not in everything_stored()
    with serving(Path("crawl").resolve()) as url:
        assert "enter it again in Settings" in send(url, "crawl/recrawl")
        send(url, "settings/login", user="ann", password="env:KRILL", site=site.host, keep="on")
    assert Path("crawl/login.secret").stat().st_mode & 0o777 == 0o600
    with serving(Path("crawl").resolve()) as url:
        run(url, "crawl/recrawl")
        assert site.asked == ["/", "/"] and site.request_for("/").headers["authorization"] == wanted
        send(url, "settings/login/remove")
    assert b"KRILL" not in everything_stored() and "auth" not in Path("crawl/rorqual.toml").read_text()


@pytest.mark.slow
def test_a_refused_login_says_so_and_is_mended_in_the_settings(closing, served):
    club = closing(Club())
    url = served()
    run(url, "crawl", seeds=club.url, user=USER, password="wrong", login=club.door)
    wait_until(lambda: "check the login in Settings" in text_at(url))
    assert PASSWORD not in send(url, "settings/login", user=USER, password=PASSWORD, login=club.door)
    run(url, "crawl/resume")
    assert len(club.tries) == 2 and ask(url + "api/status").json["pages"] > club.documents


@pytest.mark.parametrize("is_redirected", [False, True])
def test_a_self_signed_site_is_crawled_only_while_the_settings_accept_it(serve, served, is_redirected):
    site = serve({"/": links("a"), "/a": "page"}, tls=tls_context())
    url = served()
    plain = serve({path: redirect(site / path[1:], 301) for path in ("/", "/robots.txt")})
    run(url, "crawl", seeds=plain.url if is_redirected else site.url)
    assert "accept any certificate in" in text_at(url) and site.log == []
    run(url, "settings/crawling", insecure="yes", shown_insecure="no", resume=1)
    assert site.asked == ["/", "/a"] and 'value="yes" selected' in text_at(url + "settings")
    send(url, "settings/crawling", insecure="no", shown_insecure="yes")
    run(url, "crawl/recrawl")
    assert site.asked == ["/", "/a"]


def test_a_crawl_that_got_nothing_says_what_can_be_done(serve, served):
    site = serve({"/robots.txt": Reply("User-agent: *\nDisallow: /")})
    url = served()
    run(url, "crawl", seeds=site.host)
    wait_until(lambda: "asks crawlers to stay out" in text_at(url))
    assert site.asked == []


@pytest.mark.parametrize(
    ("path", "fields", "said"),
    [
        ("crawl", {"seeds": "http://ann:krill@127.0.0.1/"}, "cannot have a password"),
        ("crawl", {"seeds": "127.0.0.1", "max_pages": "ten"}, "Stop after pages: 'ten' is not a whole number"),
        ("settings/crawling", {"max_time": "soon"}, "Stop after time: 'soon' is not a duration"),
        ("settings/exclusions", {"exclude": "re:("}, "is not a regular expression"),
        ("settings/login", {"password": "krill"}, "needs a user name"),
        ("settings/schedule", {"interval": "often"}, "choose one"),
    ],
)
def test_a_refused_form_leads_to_a_page_that_says_why(served, path, fields, said):
    page = send(served(), path, **fields)
    assert said in page and "krill" not in page
    assert [each.name for each in Path("crawl").iterdir()] == ["rorqual.toml"]


def test_a_schedule_outlasts_the_server_and_makes_up_for_missed_recrawls_once(serve, crawl):
    site = serve({"/": "one"})
    collection = crawl(site.url)
    week_ago = time.time() - 7.5 * 86400
    with contextlib.closing(create_app("crawl").state.control) as control:
        control.timetable.set("daily", week_ago)
        control.timetable.run_if_due(week_ago + 86399)
    assert site.asked == ["/"]
    with serving(Path("crawl").resolve()) as url:
        due = datetime.fromtimestamp(week_ago + 8 * 86400, UTC).strftime("%Y-%m-%d %H:%M")
        wait_until(lambda: due in text_at(url + "settings") and state(url) == "finished")
        assert "next recrawl is due" not in send(url, "settings/schedule", interval="never")
    assert site.asked == ["/", "/"] and collection.status().run == 2


def test_a_monthly_recrawl_keeps_its_day():
    start = datetime(2027, 12, 31, 3, tzinfo=UTC).timestamp()
    times = itertools.accumulate(range(3), lambda now, _: next_time("monthly", start, now), initial=start)
    assert [f"{datetime.fromtimestamp(each, UTC):%m-%d}" for each in times] == ["12-31", "01-31", "02-29", "03-31"]


@pytest.mark.slow
def test_the_focus_stays_on_the_controls_and_a_second_tab_follows(browser, serve, served):
    site = serve({"/": links(*range(900))}, default="page")
    url = served()
    with browser.new_page() as tab, browser.new_page() as second:
        second.goto(url)
        tab.goto(url)
        tab.fill("[name=seeds]", site.url)
        tab.fill("[name=delay]", "0.1")
        tab.dblclick("text=Start the crawl")
        second.focus("button:text-is('Stop')")
        tab.focus("button:text-is('Pause')")
        tab.keyboard.press("Enter")
        tab.wait_for_selector("button:text-is('Resume'):focus")
        second.wait_for_selector("#state:text-is('paused')")
        tab.keyboard.press("Enter")
        tab.wait_for_selector("button:text-is('Pause'):focus")
        tab.dblclick("button:text-is('Stop')")
        for each in (tab, second):
            each.wait_for_selector("button:text-is('Resume'):focus")
        assert tab.reload().status == 200 and tab.inner_text("#state") == "stopped"


def test_saving_in_one_tab_does_not_undo_another(served):
    url = served()
    in_old_tab = dict(re.findall(r'name="(shown_\w+)" value="(.*?)"', text_at(f"{url}settings")))
    unedited = in_old_tab | {name.removeprefix("shown_"): text for name, text in in_old_tab.items()}
    send(url, "settings/crawling", max_pages="50", scope="host")
    page = send(url, "settings/crawling", **unedited | {"contact": "me@example.org"})
    for name, text in {"max_pages": "50", "scope": "host", "contact": "me@example.org"}.items():
        assert f'name="shown_{name}" value="{text}"' in page


@pytest.mark.parametrize(
    ("name", "typed", "shown"),
    [
        ("max_pages", "1 000 pages", 'value="1000"'),
        ("max_pages", "1.000", "is not a whole number"),
        ("delay", "0,500", 'value="0.5 s"'),
        ("delay", "1,000 ms", 'value="1 s"'),
        ("max_bytes", "1,5 GB", 'value="1.5 GB"'),
        ("max_bytes", "2", "2 has no unit; write it like 2 MB"),
    ],
)
def test_amounts_as_people_type_them(served, name, typed, shown):
    assert shown in send(served(), "settings/crawling", **{name: typed})


def test_addresses_as_people_paste_them(served, serve):
    site = serve(default="<p>Krill")
    url = served()
    send(url, "crawl", seeds=f"{site / 'a,b'}, <{site / 'c d'}> {site / '100%25'}")
    wait_until(lambda: ask(f"{url}api/status").json["state"] == "finished")
    assert sorted(site.asked) == ["/100%25", "/a,b", "/c%20d"]
    assert ask(f"{url}api/urls?kind=page&site={site.url}").json["total"] == 3
    assert ask(f"{url}search?{urlencode({'q': site / '100%'})}").headers["Location"].endswith("100%2525")
    page = send(url, "settings/exclusions", exclude='"/shop/", /a,b; *.pdf', confirmed="yes")
    assert re.findall(r'name="pattern" value="(.*?)"', page) == ["/shop/", "/a,b", "*.pdf"]
    assert f"by the form at {site / 'in.php'}" in send(url, "settings/login", user="a", password="b", login="/in.php")
    send(url, "settings/schedule", interval="weekly")
    assert "next recrawl is due" in send(url, "settings/schedule", interval="never", shown_interval="never")
