"""A site that shows a notice while it is down, or sends its visitors to one."""

import random

import pytest

import rorqual
from rorqual.lab import Reply
from rorqual.lab.messages import redirect
from rorqual.lab.words import prose
from tests.helpers import ask, links, outcome_in_process, rebuilt, serving

PAGES = {"/docs/": links("a", "b", "/shop"), "/docs/a": f"<p>Krill {prose(1, 30)}", "/docs/b": f"<p>{prose(2, 30)}"}
NOTICES = {
    "named": ("/maintenance.html", "<p>Hetkinen." + links("/shop")),
    "headed": ("/sorry", "<h1>We'll be <b>right back</b></h1>" + links("/shop")),
    "worded": ("/x.html", "<h1>Sorry!</h1><p>Our site is down for scheduled maintenance." + links("/shop")),
    "wordless": ("/holding.html", "<p>Hetkinen."),
    "503": ("/x", Reply("Hetkinen.", status=503)),
    "long": ("/offline/", f"<title>Scheduled maintenance</title><p>{prose(3, 400)}" + links("/shop")),
}


def crawled(serve):
    site = serve(PAGES | {"/shop": "<p>Mugs"})
    rorqual.crawl(site / "docs/", "crawl", workers=1, retries=0)
    return site


@pytest.mark.slow_after_first
@pytest.mark.parametrize("notice", NOTICES)
def test_the_last_good_pages_and_the_scope_stand(serve, notice):
    site = crawled(serve)
    path, page = NOTICES[notice]
    site.routes |= dict.fromkeys(PAGES, redirect(path)) | {path: page}
    for _ in range(2):
        _, said = outcome_in_process("recrawl", "--all", "--workers", "1")
        assert "was down at 3 URLs" in said and "0 changed" in said
    for directory in ("crawl", rebuilt()):
        with rorqual.Collection(directory) as collection, collection.audit() as audit:
            assert [hit.url for hit in collection.search("krill")] == [site / "docs/a"]
            assert list(collection.diff(1, 3)) == [] and list(collection.search("hetkinen")) == []
            assert (collection.status().pages, collection.steering.seeds_with_redirects()) == (3, {site / "docs/": []})
            assert (list(audit.findings("error")), audit.summary().unanswered) == ([], 3)
    site.routes |= PAGES
    assert "maintenance" not in rorqual.crawl(site / "docs/", "crawl", workers=1, retry_failed=True).failed
    site.log.clear()
    for directory in ("crawl", "rebuilt"):
        rorqual.recrawl(directory, all=True, workers=1)
    assert sorted(set(site.asked)) == sorted(PAGES)


def test_the_pages_are_kept_while_the_recrawl_runs_and_the_notice_is_no_page_until_a_link_leads_there(serve):
    pages = {f"/{number}": f"<p>Page {number}" for number in range(30)}
    site = serve({"/": links(*pages)} | pages)
    rorqual.crawl(site.url, "crawl", workers=1)
    working = dict(site.routes)
    notice = "<title>Down for maintenance</title><p>Hetkinen."
    site.routes |= {path: redirect(f"/maintenance?returnUrl={path}") for path in working} | {"/maintenance": notice}
    site.routes |= {f"/maintenance?returnUrl={path}": notice for path in working}
    result = rorqual.recrawl("crawl", all=True, workers=1, delay=0.1)
    assert (result.failed, result.total_pages) == ({"maintenance": 31}, 31)
    assert sum(path.startswith("/maintenance") for path in site.asked) < 15
    site.routes |= working | {"/": links(*pages, "/maintenance?returnUrl=/"), "/maintenance?returnUrl=/": "<p>Oiling"}
    assert rorqual.recrawl("crawl", all=True, workers=1, delay=0).total_pages == 32
    with rorqual.Collection("crawl") as collection:
        assert [hit.url for hit in collection.search("oiling")] == [site / "maintenance?returnUrl=/"]


@pytest.mark.parametrize(
    "target", ["<p>No openings. Check back soon.", "<h1>Temporarily unavailable</h1>" + links("/", "/shop", "/help")]
)
def test_pages_that_are_gone_may_all_lead_to_one_short_page(serve, target):
    site = serve({"/": links(*"abcd")}, default="page" + links("/", "/shop", "/help"))
    rorqual.crawl(site.url, "crawl", workers=1)
    site.routes |= {f"/{name}": redirect("/none") for name in "abcd"} | {"/none": target}
    result = rorqual.recrawl("crawl", all=True, workers=1)
    assert (result.failed, result.changes["changed"]) == ({}, 4)


def test_a_notice_in_the_place_of_every_page_hides_none(serve):
    front = "<title>Docs</title><link rel=stylesheet href=s.css>" + links("a", "b", "old", "lost")
    others = {"/docs/s.css": Reply("p {}", content_type="text/css"), "/docs/old": redirect("/docs/a", 301)}
    site = serve(PAGES | others | {"/docs/": front})
    rorqual.crawl(site / "docs/", "crawl", workers=1)
    working = dict(site.routes)
    for minutes in (30, 20):
        notice = f"<title>Down for maintenance</title><p>Back in {minutes} minutes." + links("/", "/docs/contact")
        site.routes |= dict.fromkeys(site.asked, notice)
        _, said = outcome_in_process("recrawl", "--all", "--workers", "1")
        assert "was down at 6 URLs" in said and "a notice in its place" in said and "0 changed" in said
    assert "/docs/contact" not in site.asked
    for directory in ("crawl", rebuilt()):
        with rorqual.Collection(directory) as collection, collection.audit() as audit:
            assert [hit.url for hit in collection.search("krill")] == [site / "docs/a"]
            assert list(collection.diff(1, 3)) == []
            assert [each.url for each in audit.findings("error")] == [site / "docs/lost"]
    site.routes.clear()
    site.routes |= working
    assert rorqual.crawl(site / "docs/", "crawl", workers=1, retry_failed=True).failed == {}


@pytest.mark.parametrize("head", ["<title>Acme</title>", "<title>Down</title>" + links(*"abcd")])
def test_a_notice_with_the_sites_title_or_menu_is_known_by_standing_at_other_urls_too(serve, head):
    pages = {f"/{name}": f"<title>Acme {name}</title>{links(*'abcd')}<p>Krill {name}" for name in ("", *"abcd")}
    site = serve(pages)
    rorqual.crawl(site.url, "crawl", workers=1)
    site.routes |= dict.fromkeys(pages, f"{head}<h1>Down for maintenance</h1>")
    for _ in range(2):
        assert rorqual.recrawl("crawl", all=True, workers=1).failed == {"maintenance": 5}
    for directory in ("crawl", rebuilt()):
        with rorqual.Collection(directory) as collection:
            assert len(list(collection.search("krill"))) == 5


def test_a_notice_on_another_host_is_no_page_at_any_recrawl_though_a_sitemap_leads_there_first(serve):
    site = serve({"/": links(*"abcd")}, default="page")
    hoster = serve({"/": "<h1>Down for maintenance</h1>"})
    rorqual.crawl(site.url, "crawl", workers=1)
    site.routes |= dict.fromkeys(["/", "/a", "/b", "/c", "/d", "/sitemap.xml"], redirect(hoster.url))
    for _ in range(3):
        result = rorqual.recrawl("crawl", all=True, workers=1)
        assert (result.failed, result.total_pages) == ({"maintenance": 5}, 5)


def test_a_rebuild_agrees_after_retries_during_the_outage_and_after_it(serve):
    site = crawled(serve)
    site.routes |= dict.fromkeys(PAGES, redirect("/hold")) | {"/hold": redirect("/hold/", 301), "/hold/": "<p>Hetkinen"}
    rorqual.recrawl("crawl", all=True, workers=1)
    rorqual.crawl(site / "docs/", "crawl", workers=1, retry_failed=True)
    site.routes["/docs/b"] = PAGES["/docs/b"]
    rorqual.crawl(site / "docs/", "crawl", workers=1, retry_failed=True)
    with rorqual.Collection(rebuilt()) as collection:
        assert (collection.status().pages, len(list(collection.search("krill")))) == (3, 1)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_any_series_of_outages_recrawls_and_retries_keeps_the_pages_and_adds_none(serve, seed):
    def counts(directory):
        with rorqual.Collection(directory) as collection:
            return collection.status().pages, *(len(list(collection.search(word))) for word in ("krill", "hetkinen"))

    menu = links("/a", "/b", "/c", "/d")
    pages = {path: f"<title>At {path}</title>{menu}<p>Krill {path}" for path in ("/", "/a", "/b", "/c", "/d")}
    paths = [*pages, "/sitemap.xml", "/llms.txt"]
    notice = "<title>Down for maintenance</title><p>Hetkinen"
    states = [
        pages,
        dict.fromkeys(paths, notice),
        dict.fromkeys(paths, notice + menu),
        dict.fromkeys(paths, redirect(serve({"/": notice}).url)),
        dict.fromkeys(paths, redirect("/x")) | {"/x": Reply(notice, status=503)},
        dict.fromkeys(paths, redirect("/hold")) | {"/hold": redirect("/hold/", 301), "/hold/": "<p>Hetkinen"},
        {path: redirect(f"/down?at={path}") for path in paths} | {f"/down?at={path}": notice for path in paths},
    ]
    site = serve(dict(pages))
    rorqual.crawl(site.url, "crawl", workers=1, retries=0)
    chance = random.Random(seed)
    for state in chance.choices(states, k=5):
        site.routes.clear()
        site.routes |= state
        if chance.random() < 0.3:
            rorqual.crawl(site.url, "crawl", workers=1, retry_failed=True)
        else:
            rorqual.recrawl("crawl", all=True, workers=1)
        assert counts("crawl") == (5, 5, 0)
    assert counts(rebuilt()) == (5, 5, 0)


def test_pages_may_bring_news_of_maintenance(serve):
    menu = links("/pool", "/gym")
    changes = {
        "/pool": (f"<h1>Pool</h1>{menu}", f"<h1>Closed for maintenance</h1>{menu}"),
        "/gym": ("<title>Gym</title><h1>Open</h1>", "<title>Gym</title><h1>Temporarily unavailable</h1>"),
        "/status": ("<h1>All is well</h1>", "<h1>Scheduled maintenance</h1>"),
        "/news": ("<h1>Summer fair</h1>", f"<h1>The bridge is under maintenance</h1><p>{prose(5, 400)}"),
        "/lift": ("<h1>Under maintenance</h1><p>Until May", "<h1>Under maintenance</h1><p>Until June"),
    }
    site = serve({"/": links(*changes)} | {path: before for path, (before, _) in changes.items()})
    rorqual.crawl(site.url, "crawl", workers=1)
    site.routes |= {path: after for path, (_, after) in changes.items()}
    result = rorqual.recrawl("crawl", all=True, workers=1)
    assert (result.failed, result.changes["changed"]) == ({}, len(changes))


def test_the_dashboard_says_so_though_the_notice_may_not_be_fetched(serve, tmp_path):
    site = crawled(serve)
    site.routes |= dict.fromkeys(PAGES, redirect("/maintenance/", 307))
    site.routes["/robots.txt"] = Reply("User-agent: *\nDisallow: /maintenance", content_type="text/plain")
    assert rorqual.recrawl("crawl", all=True, workers=1).failed == {"maintenance": 3}
    with serving(tmp_path / "crawl") as url:
        assert b"led to a notice that the site is down" in ask(url).body


def test_a_first_visit_that_meets_the_notice_keeps_the_scope(serve):
    site = serve({"/docs/": redirect("/maintenance.html"), "/maintenance.html": NOTICES["named"][1]})
    rorqual.crawl(site / "docs/", "crawl", workers=1)
    site.routes |= PAGES
    rorqual.recrawl("crawl", all=True, workers=1)
    assert "/docs/b" in site.asked and "/shop" not in site.asked


def test_pages_about_maintenance_may_move(serve):
    article = prose(4, 400)
    moves = {
        "/servicing": (302, "/maintenance", f"<h1>Maintenance</h1><p>{article}"),
        "/bridge": (302, "/news/bridge", f"<h1>The bridge is under maintenance</h1><p>{article}"),
        "/chapter": (302, "/manual/maintenance.html", "<h1>Maintenance</h1><p>Oil the chain."),
        "/reading-offline": (302, "/offline", "<h1>Offline</h1><p>Take the book along."),
        "/cars": (302, "/maintenance.html", "<h1>Car maintenance</h1><p>Call us for maintenance."),
        "/prices": (302, "/services/scheduled", "<h1>Scheduled maintenance</h1><p>An oil change is 49 pounds."),
        "/pool": (301, "/closed", "<h1>Down for maintenance</h1>"),
        "/form": (302, "/form.csv", Reply("a,b", content_type="text/csv")),
    }
    site = serve({"/": links(*moves)} | {path: f"<p>{path}" for path in moves})
    rorqual.crawl(site.url, "crawl", workers=1)
    for path, (status, target, page) in moves.items():
        site.routes |= {path: redirect(target, status), target: page}
    result = rorqual.recrawl("crawl", all=True, workers=1)
    assert (result.failed, result.changes["changed"]) == ({}, len(moves))
