"""A site that stops letting the crawler in."""

import base64
import json

import lxml.html
import pytest

import rorqual
from rorqual.lab import Reply
from rorqual.lab.words import prose
from tests.helpers import Site, ask, in_process, links, outcome_in_process, rebuilt, serving

PAGES = {"/": links("a", "b"), "/a": f"<p>Krill {prose(1, 30)}", "/b": f"<p>{prose(2, 30)}"}


def text_of(address):
    answer = ask(address)
    assert answer.status == 200
    return " ".join(lxml.html.fromstring(answer.body.decode()).text_content().split())


def crawled(serve, **options):
    site = serve()
    site.routes = dict(PAGES)
    rorqual.crawl(site.url, "crawl", workers=1, **options)
    return site


def printed(*command):
    return json.loads(in_process(*command, "-d", "crawl", "--json"))


def test_the_last_good_pages_stand(serve, tmp_path):
    site = crawled(serve)
    site.routes = dict.fromkeys(PAGES, Reply(status=403)) | {"/a": Reply(status=401)}
    rorqual.recrawl("crawl", all=True, workers=1)
    assert printed("status")["pages"] == 3
    rows = map(json.loads, in_process("export", "pages", "-d", "crawl", "--role", "page").splitlines())
    assert [row["status"] for row in rows] == [200] * 3
    summary = printed("diff", "--summary")
    assert (summary["changed"], summary["lost"]) == (0, 0)
    assert "3 URLs gave no answer" in in_process("diff", "-d", "crawl")
    with serving(tmp_path / "crawl") as url:
        assert ask(f"{url}api/changes?change=unanswered").json["total"] == 3
        assert "Run 2 got no answer for 3 URLs" in text_of(f"{url}changes?change=unanswered")
        one_page = text_of(f"{url}changes?url={site / 'a'}&before=1&after=2")
        assert "Run 2 got no answer for it" in one_page and "run 2 This run has no copy" in one_page
        assert "It is the same" in text_of(f"{url}changes?url={site / 'a'}&before=1&after=1")
        assert "Neither run had" in text_of(f"{url}changes?url={site / 'a'}&before=0&after=0")
        assert ask(f"{url}api/audit").json["summary"]["unanswered"] == 3
        page = text_of(url)
        assert "last good copies are kept" in page and "Try the failures again" in page


def redirect(to, status=302, **headers):
    return Reply(status=status, headers={"Location": to, **headers})


def statuses(collection):
    return {page.url.split("/", 3)[3]: page.status for page in collection.pages(role="page")}


def test_pages_that_redirect_to_a_login_keep_their_last_good_copies(serve, tmp_path):
    site = crawled(serve)
    site.routes = {path: redirect(f"/wp-login.php?redirect_to={site.origin}{path}") for path in PAGES}
    site.default = "<title>Log In</title><input type=password>"
    for _ in range(2):
        code, said = outcome_in_process("recrawl", "--all", "--workers", "1")
        assert code == 3 and "asks for a login at 3 URLs" in said and "last good copies are kept" in said
    with serving(tmp_path / "crawl") as url:
        assert "asked for a login at 3 URLs that needed none before. Their last good copies are kept" in text_of(url)
        assert "Run 3 got no answer for 3 URLs" in text_of(f"{url}changes")
        assert ask(f"{url}api/audit").json["summary"]["unanswered"] == 3
    for directory in ("crawl", rebuilt()):
        with rorqual.Collection(directory) as collection:
            status = collection.status()
            assert (status.pages, status.failed, status.remaining) == (3, {"login-required": 3}, 0)
            assert statuses(collection) == {"": 200, "a": 200, "b": 200}
            assert [hit.url for hit in collection.search("krill")] == [site / "a"]
    site.routes = PAGES
    assert rorqual.crawl(site.url, "crawl", workers=1, retry_failed=True).failed == {}


FORM = "<form method=post><label>User <input name=u></label><input type=password name=p><button>Go</button></form>"
THEME = "<title>{}</title><div id=masthead><a href=/>Whales</a></div>{}<div>Served by node {}</div>"
WALLS = {
    "bare": f"<title>Sign in</title><img src=/a.svg><h1>Builds</h1>{FORM}<p>Version 2",
    "no word of a login": f"<img src=/logo.png><h1>Welcome to Tables</h1><select><option>{prose(9, 200)}</select>{FORM}",
    "in the theme": THEME.format("Krill", f"<h1>Krill</h1><p>This content is password protected.{FORM}", 2),
    "with advice": THEME.format(
        "Krill", f"<h1>Permission Denied</h1><p>Sorry, ask the keeper.{FORM}<a href=/x>Help", 3
    ),
}


def article(text):
    return THEME.format("Krill", f"<h1>Krill</h1><p>{text}", 1)


def locked(directory):
    with rorqual.Collection(directory) as collection:
        return {page.url.split("/", 3)[3] for page in collection.pages(outcome="login-required")}


@pytest.mark.parametrize("answer", [WALLS["bare"], redirect("/pforte")], ids=["in place", "at an unknown name"])
def test_a_login_form_shows_a_lockout(serve, answer):
    site = serve(PAGES | {"/a": Reply(PAGES["/a"], headers={"ETag": '"a"'})})
    rorqual.crawl(site.url, "crawl", workers=1)
    site.routes = dict.fromkeys(PAGES, answer) | {"/pforte": WALLS["bare"]}
    for _ in range(2):
        assert len(in_process("search", "krill", "--json").splitlines()) == 1
        _, said = outcome_in_process("recrawl", "--all", "--workers", "1")
        assert "asks for a login at 3 URLs" in said and "0 changed" in said
        assert "3 URLs gave no answer" in in_process("diff")
    with rorqual.Collection("crawl") as collection:
        assert [hit.url for hit in collection.search("krill")] == [site / "a"]
        assert statuses(collection).items() >= {"": 200, "a": 200, "b": 200}.items()
        assert collection.audit().summary().unanswered == 3
    site.routes |= {"/a": Reply(status=304), "/": PAGES["/"]}
    assert rorqual.recrawl("crawl", all=True, workers=1).failed == {"login-required": 1}
    for directory in ("crawl", rebuilt()):
        assert locked(directory) == {"b"}
        with rorqual.Collection(directory) as collection:
            assert "Krill" in collection.page(site / "a").text
            assert [each[:2] for each in collection.diff(1, 4) if each.url != site / "pforte"] == [
                ("changed", site / "b")
            ]


@pytest.mark.slow_after_first
@pytest.mark.parametrize(
    "answer", [redirect("/login?next=/"), Reply(status=403), WALLS["bare"]], ids=["302", "403", "200"]
)
def test_a_lockout_changes_nothing_though_a_link_was_broken_and_a_feed_stays_open(serve, answer):
    public = {
        "/feed": Reply("<rss><channel></channel></rss>", content_type="application/rss+xml"),
        "/map.png": Reply(b"\x89PNG\r\n\x1a\n", content_type="image/png"),
    }
    pages = PAGES | public | {"/": links("a", "b", "missing", *public)}
    site = serve(pages)
    rorqual.crawl(site.url, "crawl", workers=1)
    for routes in (dict.fromkeys([*PAGES, "/missing"], answer) | public | {"/login": WALLS["bare"]}, pages):
        site.routes = routes
        rorqual.recrawl("crawl", all=True, workers=1)
        with rorqual.Collection("crawl") as collection, collection.audit() as audit:
            assert list(collection.diff()) == []
            assert [each.url for each in audit.findings("error")] == [site / "missing"]
            assert collection.status().pages == 3


def test_a_login_page_elsewhere_neither_widens_the_scope_nor_shows_the_site_to_be_open(serve):
    provider = serve({"/pforte": redirect("/pforte/", 301), "/pforte/": f"<h1>Sign in</h1>{FORM}" + links("/prices")})
    site = serve(PAGES | {"/": links("a", "b", "missing")})
    rorqual.crawl(site.url, "crawl", workers=1)
    site.routes = dict.fromkeys([*PAGES, "/missing"], redirect(provider / "pforte"))
    site.routes |= {"/b": "<p>Our privacy policy is public"}
    for _ in range(2):
        assert rorqual.recrawl("crawl", all=True, workers=1).failed == {"login-required": 3}
    assert {request.target for request in provider.log} == {"/robots.txt", "/pforte", "/pforte/"}
    with rorqual.Collection("crawl") as collection, collection.audit() as audit:
        assert [each.url for each in collection.diff(1, 3) if each.change == "changed"] == [site / "b"]
        assert ([each.url for each in audit.findings("error")], audit.summary().unanswered) == ([site / "missing"], 2)


def test_a_site_that_moves_for_the_time_being_is_followed_at_once(serve):
    elsewhere = serve({f"/new{path}": f"<header>{FORM}</header>{page}" for path, page in PAGES.items()})
    elsewhere.routes["/new"] = redirect("/new/", 301)
    site = crawled(serve)
    site.routes = {path: redirect(f"{elsewhere.origin}/new{path.rstrip('/')}") for path in PAGES}
    rorqual.recrawl("crawl", all=True, workers=1)
    for directory in ("crawl", rebuilt()):
        with rorqual.Collection(directory) as collection:
            assert {page.url for page in collection.pages(ok=True)} == {
                f"{elsewhere.origin}/new{path}" for path in PAGES
            }


def test_a_move_to_an_article_that_is_called_login_is_no_lockout_once_that_is_known(serve):
    targets = {"/cli/login": f"<p>{prose(1, 300)}", "/app/login": "<div id=app></div>"}
    site = serve(PAGES | targets | {"/": links("a", "b", *targets)})
    rorqual.crawl(site.url, "crawl", workers=1)
    site.routes |= {"/a": redirect("/cli/login"), "/b": redirect("/app/login")}
    rorqual.recrawl("crawl", all=True, workers=1)
    assert locked("crawl") == {"b"}


def test_a_site_is_open_if_one_seed_leads_to_a_page_though_another_is_denied(serve):
    site = serve(PAGES | {"/": redirect("/en"), "/en": links("a", "b"), "/members": "<p>Welcome"})
    rorqual.crawl([site.url, site / "members"], "crawl", workers=1)
    site.routes |= {"/members": Reply(status=401), "/a": Reply(status=403)}
    rorqual.recrawl("crawl", all=True, workers=1)
    with rorqual.Collection("crawl") as collection, collection.audit() as audit:
        assert [each.url for each in collection.diff()] == [site / "a", site / "members"]
        assert ([each.url for each in audit.findings("error")], audit.summary().unanswered) == ([site / "a"], 0)


def test_a_login_form_in_place_of_a_page_is_told_from_its_look_alikes(serve):
    text = prose(1, 30)
    box = f"<div>{FORM}<a href=/>Forgot your password?</a></div>"
    sign_up = "<h1>Choose a password</h1><form><input type=password name=a><input type=password name=b></form>"
    footer = f"<div id=footer>{prose(3, 60)}</div>"
    walls = {name.replace(" ", "-"): (article(text), wall) for name, wall in WALLS.items()} | {
        "file": (Reply("a,b", content_type="text/csv"), WALLS["bare"]),
        "had-a-box": (f"<header>{FORM}</header><p>{text}", f"<header>{FORM}</header><h1>Members</h1>{FORM}"),
        "short": (f"<h1>Krill</h1><p>Open daily.<div>{prose(3, 60)}", f"<h1>Log in</h1>{FORM}<div>{prose(3, 60)}"),
        "long-footer": (article(text) + footer, f"<h1>Welcome</h1>{FORM}{footer}"),
        "sent-on": (article(text), redirect("/hop")),
    }
    changes = {
        "box-added": (article(text), box + article(text)),
        "box-for-a-greeting": ("<div>Hello, you are not logged in</div><p>Hi", f"{box}<p>Hi"),
        "box-and-new-text": (article(text), box + article(prose(2, 30))),
        "box-and-sold-out": (article(text), box + article("Sold out")),
        "box-and-new-heading": ("<h1>Open</h1>", f"{box}<h1>Closed</h1>"),
        "box-and-new-picture": ("<img src=/whale.png>", f"{box}<img src=/krill.png>"),
        "box-and-new-links": (links("box-added"), box + links("pforte")),
        "box-and-emptied": (article(text), f"<header>{FORM}</header>" + article("")),
        "all-in-a-form": (f"<form>{article(text)}</form>", FORM.replace("</form>", article(prose(2, 30)))),
        "about-logins": (article(text), f"<h1>How to log in</h1>{FORM}<p>{prose(2, 60)}"),
        "about-logins-at-length": (article(text), f"<h1>Logging in</h1><p>Have your password. {prose(2, 60)}{FORM}"),
        "headed-box-and-edit": (
            f"<h1>Krill</h1><p>{text}<p>In stock",
            f"<h1>Krill</h1><p>{text}<p>Out<h1>Log in</h1>{box}",
        ),
        "sign-up": (article(text), sign_up),
        "entrance": (f"<p>{text}{FORM}", WALLS["bare"]),
        "login": ("<p>You are here already, Ann", WALLS["bare"]),
        "entrance-moved": (WALLS["in the theme"], redirect("/pforte")),
        "moved": (article(text), redirect("/new")),
        "moved-for-good": (article(text), redirect("/pforte", 301)),
        "always-private": (redirect("/pforte"), redirect("/pforte")),
    }
    cases = walls | changes
    site = serve({"/": links(*cases), "/pforte": WALLS["bare"], "/hop": redirect("/pforte")})
    site.routes |= {f"/{name}": before for name, (before, _) in cases.items()} | {"/new": box + article(text)}
    rorqual.crawl(site.url, "crawl", workers=1)
    site.routes |= {f"/{name}": after for name, (_, after) in cases.items()}
    rorqual.recrawl("crawl", all=True, workers=1)
    assert locked("crawl") == locked(rebuilt()) == set(walls)


def test_a_move_is_told_from_a_redirect_to_a_login(serve):
    logins = [
        redirect("/login"),
        redirect("/users/sign_in", 303),
        redirect("/login/index.php"),
        redirect("/doku.php?id=start&do=login"),
        redirect("/index.php?title=Special:UserLogin&returnto=Main"),
        redirect("/portal?next=%2F5"),
        redirect("/accounts/login/?next=/6", 301),
        redirect("https://sso.example.org/start"),
        redirect("https://id.example.org/o/v2?client_id=1&redirect_uri=https://example.org/cb"),
    ]
    moves = [
        redirect("/"),
        redirect("/", 301),
        redirect("/?from=/11"),
        redirect("/docs/login", 301),
        redirect("/blog/how-to-log-in"),
        redirect("/docs/login/customizing"),
        redirect("/docs/auth/overview"),
        redirect("/catalogin"),
        redirect("/api/auth"),
        redirect("/help/sso", 307),
    ]
    later = {f"/{number}": reply for number, reply in enumerate(logins + moves)} | {"/signin": redirect("/login.php")}
    site = serve({"/": links(*later, "short", "members")}, default="<p>A page")
    site.routes |= {"/short": redirect("/0", 301), "/members": redirect("/signin")}
    rorqual.crawl(site.url, "crawl", workers=1)
    site.routes |= later | {"/short": redirect("/login")}
    assert rorqual.recrawl("crawl", all=True, workers=1).failed == {"login-required": len(logins) + 1}
    with rorqual.Collection("crawl") as collection:
        found = statuses(collection)
        assert [found[path[1:]] < 300 for path in later] == [True] * len(logins) + [False] * (len(moves) + 1)
        assert found["docs/login"] == 200 and "login" not in found


def test_a_login_page_that_lets_guests_in_is_still_gone_through(serve):
    guest = ["1"]

    def home(request):
        is_known = request.headers.get("cookie") == f"guest={guest[0]}"
        return f"<title>Visit {guest[0]}</title>" if is_known else redirect(f"/login?next=/&try={guest[0]}")

    site = serve({"/": home}, default=lambda _: redirect("/", **{"Set-Cookie": f"guest={guest[0]}"}))
    rorqual.crawl(site.url, "crawl", workers=1)
    guest[0] = "2"
    rorqual.recrawl("crawl", all=True, workers=1)
    with rorqual.Collection("crawl") as collection:
        assert (collection.page(site.url).title, collection.status().failed) == ("Visit 2", {})


def test_pages_that_close_and_open_again_are_changes_in_every_command_and_keep_their_links(serve):
    denials = {"/m1": redirect("/login?next=/m1"), "/m2": Reply(status=401), "/m3": Reply(status=403)}
    pages = {"/": links(*denials)} | {path: f"<p>Members of {path}" + links("/") for path in denials}
    site = serve(pages)
    rorqual.crawl(site.url, "crawl", workers=1)

    def recrawl(routes):
        site.routes = routes
        _, said = outcome_in_process("recrawl", "--all", "--workers", "1")
        assert "0 new" in said and "3 changed" in said
        with rorqual.Collection("crawl") as collection:
            assert [each[:2] for each in collection.diff()] == [("changed", site.origin + path) for path in denials]
            rules = ("broken-link", "unverified-link")
            return {each.url: rule for rule in rules for each in collection.audit().findings(rule)}

    found = recrawl(pages | denials)
    assert found == {site / "m1": "unverified-link", site / "m2": "unverified-link", site / "m3": "broken-link"}
    assert recrawl(pages) == {}


def test_what_follows_the_closing_of_a_page_is_compared_with_its_good_copy(serve):
    site = serve({"/": links("/deleted", "/down"), "/deleted": links("/"), "/down": links("/")})
    rorqual.crawl(site.url, "crawl", workers=1)
    for deleted, down in ((403, 403), (404, 500)):
        site.routes |= {"/deleted": Reply(status=deleted), "/down": Reply(status=down)}
        _, said = outcome_in_process("recrawl", "--all", "--workers", "1", "--retries", "0")

    assert "1 gone" in said
    with rorqual.Collection("crawl") as collection:
        diff = collection.diff()
        assert [each[:3] for each in diff] == [("gone", site / "deleted", None), ("lost", site / "deleted", site.url)]
        assert [each[:2] for each in diff.unseen()] == [("unanswered", site / "down")]


def test_another_login_fetches_again_what_was_denied(serve):
    wanted = "Basic " + base64.b64encode(b"ann:right").decode()
    asked = []

    def members(request):
        asked.append(request)
        return "in" if request.headers.get("authorization") == wanted else Reply(status=403)

    site = serve()
    site.routes = PAGES | {"/a": members}
    for password, requests, pages in [("wrong", 1, 2), ("wrong", 1, 2), ("right", 2, 3)]:
        rorqual.crawl(site.url, "crawl", workers=1, auth=f"ann:{password}")
        assert (len(asked), printed("status")["pages"]) == (requests, pages)


@pytest.mark.slow
def test_changes_and_the_queue_say_what_was_not_reached(tmp_path):
    with Site() as site:
        site.routes = PAGES
        rorqual.crawl(site.url, "crawl", workers=1, max_pages=1)
        rorqual.recrawl("crawl", all=True, workers=1)
    with serving(tmp_path / "crawl") as url:
        assert ask(f"{url}api/changes").json["counts"]["added"] == 2
        assert "Run 1 stopped before it had reached every page" in text_of(f"{url}changes")
        rorqual.recrawl("crawl", all=True, workers=1, retries=0)
        assert ask(f"{url}api/changes").json["unseen"] == {"unanswered": 3, "unvisited": 0}
        assert "stopped before" not in text_of(f"{url}changes")
        assert f"{printed('status')['remaining']}leftto" in text_of(url).replace(" ", "")
