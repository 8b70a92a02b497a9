"""What `diff` and `history` take for noise, each beside a real change that looks like it."""

import base64
import json
import random
import time
import uuid
from datetime import UTC, datetime

import pytest

import rorqual
from rorqual.lab import Reply
from rorqual.lab.messages import redirect
from rorqual.lab.words import prose
from rorqual.views.pages.noise.edits import edits_between
from rorqual.views.pages.noise.lines import Kind, Line
from rorqual.views.pages.noise.signs import evident_noise
from rorqual.views.pages.noise.times import DAY, HOUR, Fetches
from tests.helpers import cli, links, rows

FIRST = datetime(2026, 3, 1, 10, tzinfo=UTC).timestamp()  # A Sunday.


def reasons(one, other, gap):
    edits = edits_between([Line(Kind.TEXT, one)], [Line(Kind.TEXT, other)])
    return {evident_noise(edit, Fetches(FIRST, FIRST + gap)) for edit in edits}


@pytest.mark.parametrize(
    ("one", "other", "gap", "reason"),
    [
        ("2026-03-01T11:00:00.123+01:00", "2026-03-02T00:00:07.9+01:00", 13 * HOUR + 7, "clock"),
        ("It is Sunday, 1 March 2026 at 9:00 pm", "It is Monday, 2 March 2026 at 10:15 am", 13.25 * HOUR, "clock"),
        ("Sun, 01 Mar 2026 10:00:00 GMT", "Mon, 02 Mar 2026 11:00:01 GMT", DAY + HOUR, "clock"),
        ("Sun Mar 1 10:00:00 2026", "Mon Mar 2 11:00:01 2026", DAY + HOUR, "clock"),
        ("Server time: 15:30, 01.03.2026", "Server time: 16:30, 02.03.2026", DAY + HOUR, "clock"),
        ("Today is March 1st, 2026", "Today is April 2nd, 2026", 32 * DAY, "clock"),
        ("Stand: Sonntag, 1. März 2026", "Stand: Montag, 2. März 2026", DAY, "clock"),
        ("Served at 2026-03-01 10:00:00.123456", "Served at 2026-03-01 10:00:07.9", 7, "clock"),
        ("at 1772359200", "at 1772359207", 7, "clock"),
        ("at 20260301100000", "at 20260301100007", 7, "clock"),
        ("posted 5 minutes ago", "posted an hour ago", HOUR, "age"),
        ("posted 3 minutes ago", "posted 5 minutes ago", 1, "age"),
        ("posted 3 minutes ago", "posted 2 hours ago", 1, "age"),
        ("posted 2 years ago", "posted 3 years ago", DAY, "age"),
        ("Created in 0.12 seconds with 12 queries.", "Created in 0.31 seconds with 13 queries.", 1, "render-time"),
        ("posted just now", "posted 1 hour, 5 minutes ago", HOUR, "age"),
        ("posted 6 days ago", "posted Feb 23, 2026", DAY, "age"),
        ("Today, 9:15", "Yesterday, 9:15", DAY, "age"),
        ("5 min.", "6 min.", 10, "age"),
        ("59 minutes", "2.0 hours", HOUR, "age"),
        ("ann · 3h", "ann · 1d", DAY, "age"),
        ("Ends in 3 days", "Ends in 2 days", DAY, "age"),
        ("vor 3 Minuten", "vor einer Stunde", HOUR, "age"),
        ("il y a 2 heures", "il y a un jour", DAY, "age"),
        ("hace 5 minutos", "hace 2 días", 2 * DAY, "age"),
        ("5 минут назад", "2 часа назад", 2 * HOUR, "age"),
        ("更新于3分钟前", "更新于1小时前", HOUR, "age"),
        ('&lt;p data-secret="N6xKljqzvz"&gt;', '&lt;p data-secret="G0MrxsEMAw"&gt;', 1, "token"),
        ("Nonce: q7Lw2ZkT9xVb4NcR8yHs", "Nonce: u3Kp8Md5Wz1JfQ6tBn0X", 1, "token"),
        ("Rendered in 0.021 s", "Rendered in 0.3 s", 1, "render-time"),
        ("This page was generated in about 0.003s by", "This page was generated in about 0.01s by", 1, "render-time"),
        ("Request ID: 0f8fad5b-d9cb-469f-a165-70867728950e", f"Request ID: {uuid.UUID(int=7 << 120)}", 1, "token"),
    ],
)
def test_noise_shows_by_itself(one, other, gap, reason):
    assert reasons(one, other, gap) == {reason}


@pytest.mark.parametrize("gap", [2, HOUR, DAY])
@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("costs 12.50", "costs 13.50"),
        ("due 2026-03-01", "due 2026-03-08"),
        ("due 2026-03-04 23:59:59", "due 2026-03-05 23:59:59"),
        ("version 3", "version 4"),
        ("Hearing on 3 March 2026 at 10:00", "Hearing on 9 June 2027 at 10:00"),
        ("Departure time: 10:00", "Departure time: 10:45"),
        ("Departure time: 10:15:00", "Departure time: 11:15:00"),
        ("Open 09:00 to 17:00", "Open 10:00 to 14:00"),
        ("John 3:16", "John 4:18"),
        ("Visit us", "Visit US"),
        ("won 2:1", "won 3:1"),
        ("Visitors: 1,203", "Visitors: 1,204"),
        ("Boil for 5 min.", "Boil for 6 min."),
        ("Return it within 3 days", "Return it within 4 days"),
        ("Delivery: 3 days", "Delivery: 5 days"),
        ("2 years", "3 years"),
        ("founded 20 years ago", "founded 25 years ago"),
        ("Last backup 9 days ago", "Last backup 5 minutes ago"),
        ("Served in 20 minutes", "Served in 35 minutes"),
        ("Call 1772350000", "Call 1772350002"),
        ("opened 3 years ago", "opened 2 years ago"),
        ("The report is generated in 0.52 s.", "The report is generated in 9.80 s."),
        ("Session ID: 8834-AX72-99KD-1203", "Session ID: 1902-BQ55-31ZZ-7781"),
        ("Public API token: pk9f8a7d6c5b4a3928170a", "Public API token: pk11b2c3d4e5f6a7b8c9d0"),
        ("Token: Ethereum", "Token: Polkadot"),
        ("Licence 0f8fad5b-d9cb-469f-a165-70867728950e", "Licence 7c9e6679-7425-40de-944b-e07fc1f90ae7"),
    ],
)
def test_what_looks_like_it_does_not(one, other, gap):
    assert None in reasons(one, other, gap)


REAL_CHANGES = [
    ("<p>IBAN {}", "DE89370400440532013000", "DE02120300000000202051"),
    ("<p>Account {}", "1234567890", "1987654321"),
    ("<p>Call {}", "18005550100", "18005550199"),
    ("<p>SHA-256: <code>{}</code>", "9f86d081884c7d65" * 4, "60303ae22b998861" * 4),
    ("<p>Departure time: {}", "10:15:00", "10:40:00"),
    ("<p>Deadline: {} 12:00:00", "2031-03-01", "2031-03-08"),
    ("<p>The plan has {} queries", "10,000", "500"),
    ("<p>The pass is good for {} visits", "20", "5"),
    ("<table><tr><td>Tea<td>{}</table>", "4.50", "4.90"),
    ("<footer>Doors open {}</footer>", "10:15", "10:40"),
    ("<title>{}</title>", "Offers", "Closed"),
    ('<img src="{}">', "/cat.png", "/dog.png"),
    ('<img src="/photo?id={}">', "17", "18"),
    ('<img src="data:," data-src="{}">', "/cat.png", "/dog.png"),
    ('<div style="background: url({})"></div>', "/cat.png", "/dog.png"),
    ('<script src="{}"></script>', "/app.3f2a9c1b.js", "/app.8b1d22e4.js"),
    ('<script src="http://127.0.0.1:9/tag.js?id={}"></script>', "G-4F7K2M9Q1X", "G-8B3N5T1Z7C"),
    ('<script src="/lib.js?ver={}"></script>', "3.6.0", "3.7.1"),
    ("<script>pay({{wallet: '{}'}})</script>", "0x52908400098527886E0F70", "0x8617E340B3D01FA5F11F30"),
    ('<button onclick="{}()">Go</button>', "save", "steal"),
    ('<iframe src="http://127.0.0.1:9/embed?v={}"></iframe>', "dQw4w9WgXcQ", "9bZkp7q19f0"),
    ('<a href="http://127.0.0.1:9/{}">Pay</a>', "ours", "theirs"),
    ('<form action="{}"></form>', "/pay", "http://127.0.0.1:9/pay"),
    ('<input type="hidden" name="amount" value="{}">', "100", "900"),
    ('<input name="amount" value="{}">', "100", "900"),
    ('<input type="checkbox" {}>', "", "checked"),
    ("<select><option>S<option {}>M</select>", "", "selected"),
    ("<button {}>Buy</button>", "", "disabled"),
    ("<p {}>Sold out</p>", "", "hidden"),
    ('<p style="{}">Sold out</p>', "color: red", "display: none"),
    ("<p>Opened {} years ago", "2", "3"),
    ('<input type="hidden" name="hosted_button_id" value="{}">', "8KJH3G5F6D7S9A2Q4W1E", "Z1X2C3V4B5N6M7L8K9J0"),
    ("<p>{}", "Concert on Friday", "<del>Concert on Friday</del>"),
    ("<p>Dose {}", "10<sup>3</sup>", "103"),
    ('<p>Database <i aria-label="{}"></i>', "Up", "Down"),
    ('<p>Database <i class="{}"></i>', "tick", "cross"),
    ('<p>Due <time datetime="{}"></time>', "2031-03-01", "2031-01-05"),
    ("<div data-page='{{\"price\": {}}}'></div>", "10", "99"),
    ('<meta name="robots" content="{}">', "all", "noindex"),
    ('<link rel="canonical" href="{}">', "/", "/0"),
    (
        "<input type=hidden name=to value={}>",
        "1BoatSLRHtKNngkdXEeobR76b53LETtpyT",
        "3J98t1WpEZ73CNmQviecrnyiWrnqRhWNLy",
    ),
    ("<pre>if x:\n  a()\n{}</pre>", "b()", "  b()"),
    ('<span data-price="{}"></span>', "10", "99"),
    ('<div role="progressbar" aria-valuenow="{}"></div>', "1", "9"),
    ('<script src="/a.js" integrity="{}"></script>', "sha256-9f86d081884c7d65", "sha256-60303ae22b998861"),
]


def token(size=12):
    return random.randbytes(size).hex()


def noisy(site, pages):
    """Serve each page in a template with every kind of noise. Both the pages and the template's parts may be edited."""
    parts = {"phone": "555 0100", "script": "/site.js"}

    def respond(request):
        chance = random.Random(f"{request.target} {request.attempt}")

        def token(size=12):
            return chance.randbytes(size).hex()

        trail = [hit.target for hit in site.log if hit.target in pages][-3:] + chance.sample(sorted(pages), 2)
        crumbs = " » ".join(f'<a href="{path}">Page {path[1:]}</a>' for path in trail)
        return f"""<head><meta name="csrf-token" content="{base64.b64encode(chance.randbytes(32)).decode()}">
            <script src="{parts["script"]}"></script><script src="/stats.js?_={int(time.time() * 1000)}"></script>
            <script nonce="{token()}">var state = {{k: "{token()}", n: {chance.randrange(10**6)}}}</script></head>
            <div class="trail">{crumbs}</div><div id="w{token(3)}" data-r="{token()}">{pages[request.target]}</div>
            <p>{prose(request.target, 20)}</p><p>Seen {request.attempt + 2} minutes ago. Ref {uuid.UUID(bytes=chance.randbytes(16), version=4)}</p>
            <form name="form-{token(4)}"><input name="x{token()}"><pre class="captcha">{prose(token(), 2)}</pre></form>
            <input type="hidden" name="f" value="{token()}"><img src="/pixel.gif?r={chance.random()}">
            <footer>Call {parts["phone"]}. {chance.randrange(999)} queries at {datetime.now():%H:%M:%S}.</footer>"""

    site.routes |= dict.fromkeys(pages, respond) | {"/": links(*pages)}
    return parts


def urls(site, *arguments):
    return {row["url"].removeprefix(site.origin) for row in rows(cli("diff", "--json", *arguments))}


@pytest.mark.slow
def test_among_much_noise_every_real_change_is_reported_and_shown(serve, crawl):
    def asset(request):
        is_fixed = request.target.startswith(("/pixel.gif", "/stats.js"))
        return Reply("same" if is_fixed else request.target, content_type="text/plain")

    site = serve({}, default=asset)
    pages = {f"/{number}": form.format(old) for number, (form, old, _) in enumerate(REAL_CHANGES)}
    noisy(site, pages)
    collection = crawl(site.url, avoid_traps=False)
    rorqual.recrawl(all=True)
    assert [(each.change, each.url) for each in collection.diff()] == [("site", site.url)]  # The trail.
    listed = [each for each in collection.diff().differences(noise=True) if each.change == "noise"]
    assert len(listed) == len(pages)
    assert all({"age", "clock", "token", "every-fetch", "site-wide"} <= set(each.reason.split(", ")) for each in listed)
    assert f"{len(pages)} other pages differed only in noise" in cli("diff").stdout
    assert "+Seen" in cli("diff", "--only", "noise", "--url", site / "0").stdout

    pages |= {f"/{number}": form.format(new) for number, (form, _, new) in enumerate(REAL_CHANGES)}
    rorqual.recrawl(all=True)
    assert urls(site, "--only", "changed") == set(pages)
    diff = collection.diff()
    for number, (_, _, new) in enumerate(REAL_CHANGES):
        added = [line for line in diff.text(site / str(number)) if line[0] == "+"]
        assert any(new in line for line in added) and not any("csrf" in line for line in added), new
    assert [visit.change for visit in collection.history(site / "0").visits] == ["new", "noise", "changed"]
    assert collection.stats().changed == len(pages)


def test_a_change_to_every_page_is_reported_once_and_hides_no_other(serve, crawl):
    site = serve({}, default="")
    pages = {f"/{number}": "" for number in range(12)}
    parts = noisy(site, pages)
    collection = crawl(site.url, avoid_traps=False)
    parts |= {"phone": "555 0199", "script": "/other.js"}
    pages["/3"] = '<script src="/third.js"></script>'
    rorqual.recrawl(all=True)
    assert urls(site, "--only", "changed") == {"/3"}
    (change,) = rows(cli("diff", "--only", "site", "--json"))
    assert "+[script] /other.js" in change["text"] and sum("0199" in line for line in change["text"]) == 1
    assert "+[script] /other.js" in collection.diff().text(site / "5")


@pytest.mark.slow_after_first
@pytest.mark.parametrize(
    "form",
    [
        "<main><h1>Tea</h1><p>In stock: {n}</p></main>",
        "<main></main><article><p>In stock: {n}</p></article>",
        '<h1>Ferry</h1><p>Departures: {n}, 1045 and later. See <a href="/">all</a></p>',
        '<h1>Ferry</h1><p><a href="/">{n}</a></p>',
        "<h1>Tea</h1><aside>€{n}</aside>",
        "<h1>Tea</h1><aside>Pris: {n} kr</aside>",
        "<h1>Tea</h1><aside>Cena: {n},00 zł</aside>",
        "<meta charset=utf-8><h1>Tea</h1><aside>価格 {n}円</aside>",
        '<h1>Teas</h1><ul><li><a href="/a">Green</a> {n} left<li><a href="/b">Black</a> none left</ul>',
        "<h1>Release</h1><p>SHA-256: {token}</p>",
        "<h1>Notes</h1><p>{words}</p>",
        '<h1>Release</h1><p><a href="/{n}.zip">tea-{n}.zip</a></p>',
        '<script src="/{token}.js"></script>',
    ],
)
def test_what_is_a_pages_own_is_a_change_even_on_all_pages_at_every_fetch(serve, crawl, form):
    def page(request):
        return form.format(n=random.randrange(10**6), token=token(), words=prose(token()))

    site = serve({"/": links(*"abcde")} | {f"/{name}": page for name in "abcde"})
    collection = crawl(site.url, avoid_traps=False)
    for _ in range(3):
        rorqual.recrawl(all=True)
    assert [visit.change for visit in collection.history(site / "a").visits] == ["new", *["changed"] * 3]


def diff_of(serve, crawl, page, count=8):
    """The site, after a crawl and a recrawl. `page` takes a page's number and that of the run, from 0."""
    routes = {f"/{number}": [page(number, 0), page(number, 1)] for number in range(count)}
    site = serve(routes | {"/": links(*routes)}, default="")
    crawl(site.url, avoid_traps=False)
    rorqual.recrawl(all=True)
    return site


def test_a_state_that_moves_to_other_text_is_a_change(serve, crawl):
    versions = [
        ("<p>Booking is open<p hidden>Sold out", "<p hidden>Booking is open<p>Sold out"),
        ('<p>Open<p style="display:none">Shut', '<p style="display:none">Open<p>Shut'),
        ("<select><option selected>S<option>M</select>", "<select><option>S<option selected>M</select>"),
        ("<table><tr><td>open<td></table>", "<table><tr><td><td>open</table>"),
    ]
    site = diff_of(serve, crawl, lambda number, run: versions[number][run], len(versions))
    assert urls(site, "--only", "changed") == {"/0", "/1", "/2", "/3"}


@pytest.mark.slow_after_first
@pytest.mark.parametrize(
    ("form", "changes"),
    [
        ('<img src="/photo?r={token}">', ["changed"] * 4),  # The bytes differ.
        ('<script src="http://127.0.0.1:9/w.js?account={n}"></script>', ["changed"] * 4),
        ('<iframe src="http://127.0.0.1:9/embed?v={token}"></iframe>', ["changed"] * 4),
        ('<script src="http://127.0.0.1:9/w.js?rand={n}"></script>', []),
        ('<input type="hidden" name="payee" value="{n}1234567">', ["site"]),
        ("<script>show({{cost: {n}}})</script>", ["site"]),
        ('<script>show({{k: "{token}"}})</script>', []),
    ],
)
def test_an_unseen_value_that_differs_on_all_pages_is_silent_only_if_it_means_nothing(serve, crawl, form, changes):
    def page(request):
        return form.format(n=100 + 10 * int(request.target[1:]) + request.attempt, token=token())

    routes = {f"/{number}": page for number in range(4)}
    site = serve(routes | {"/": links(*routes)}, default=lambda request: Reply(token(), content_type="image/png"))
    collection = crawl(site.url, avoid_traps=False, exclude=["*:9/*"])
    rorqual.recrawl(all=True)
    diff = collection.diff()
    assert [each.change for each in diff if not each.target] == changes
    assert bool(list(diff.text(site / "1"))) == bool(changes)


def test_indentation_in_plain_text_and_a_session_in_data_are_changes(serve, crawl):
    def page(number, run):
        if number:
            return Reply(json.dumps({"session_id": token()}), content_type="application/json")
        return Reply(f"a:\n  b: 1\n{'  ' * run}c: 2", content_type="text/plain")

    assert urls(diff_of(serve, crawl, page, 2)) == {"/0", "/1"}


def test_a_new_deadline_in_every_sidebar_is_a_change_of_each_page(serve, crawl):
    site = diff_of(serve, crawl, lambda number, run: f"<p>Job<aside>Apply by 2031-0{3 + run}-1{number}</aside>")
    assert len(urls(site, "--only", "changed")) == 8


@pytest.mark.slow_after_first
@pytest.mark.parametrize(
    "form",
    [
        "<aside>Call the seller: 0171 {n}</aside>",
        "<p>Time: 0.{n}s | Queries: {few} | Memory: 2.{n} MiB",
        "<p>Page générée en 0.{n} secondes",
        "<p>Page: <b>{n}ms</b> Template: <b>{few}ms</b>",
    ],
)
def test_text_of_the_template_that_differs_on_all_pages_is_reported_once(serve, crawl, form):
    def page(number, run):
        return f"<p>{prose(str(number))}</p>" + form.format(n=100 + 7 * number + run, few=12 + run * (number == 2))

    diff_of(serve, crawl, page)
    (row,) = rows(cli("diff", "--json"))
    assert (row["change"], row["reason"]) == ("site", "on 8 pages, not all alike")


@pytest.mark.slow_after_first
@pytest.mark.parametrize(
    "form",
    [
        '<li><a href="/{0}">Tea {0}</a> from the hills, {1} EUR</li>',
        '<div class="card"><a href="/{0}"><img src="/{0}.png"></a><h3>Tea {0}</h3><p>€{1}</p></div>',
        '<a href="/{0}"><h3>Tea {0}</h3><p>€{1}</p></a>',
    ],
)
def test_random_suggestions_are_no_change_but_a_new_price_or_another_list_is(serve, crawl, form):
    def teasers(heading, numbers, rise=0):
        return f"<h2>{heading}</h2><ul>{''.join(form.format(each, 10 + each + rise) for each in numbers)}</ul>"

    def page(number, run):
        if number == 0:
            return teasers("You may also like", [1, 2, 3], rise=run)
        parts = teasers("Parts", [5, 6 + run]) if number == 1 else ""
        drawn = random.Random(2 * number + run).sample(range(12), 3)
        return f"<p>{prose(str(number))}</p>{parts}{teasers('You may also like', drawn)}"

    site = diff_of(serve, crawl, page, 12)
    assert urls(site, "--only", "changed") == {"/0", "/1"}


def test_a_redirect_is_random_by_its_name_or_its_history_if_it_leads_to_known_pages(serve, crawl):
    drawn = [redirect(f"/{name}", 302) for name in "abcd"]
    routes = {
        "/random": drawn,
        "/lucky": drawn,
        "/current": drawn[:2],
        "/random-notes": [redirect(f"/{name}", 301) for name in "ab"],
        "/latest": [redirect(f"/release/{number}", 302) for number in range(4)],
    }
    site = serve(routes | {"/": links(*routes, *"abcd")}, default=lambda request: prose(request.target))
    crawl(site.url)
    rorqual.recrawl(all=True)
    assert urls(site, "--only", "changed") == set(routes) - {"/random"}
    for _ in range(2):
        rorqual.recrawl(all=True)
    assert (urls(site, "--only", "changed"), urls(site, "--only", "noise")) == ({"/latest"}, {"/random", "/lucky"})


def test_a_trail_may_differ_on_few_pages_but_lists_that_gain_links_have_changed(serve, crawl):
    def page(request):
        before = [hit.target for hit in site.log if hit.target in paths][-5:-1]
        trail = " » ".join(f'<a href="{path}">Page {path[1]}</a>' for path in before)
        news = f"<ul><li><a href=/{token()}>{token()}</a></ul>" if request.target in paths[-3:] else ""
        return f"<p>Last seen: {trail}</p><p>{prose(request.target)}</p>{news}"

    paths = [f"/{letter}" for letter in "abcdefghijklmnop"]
    site = serve({"/": links(*paths)} | dict.fromkeys(paths, page))
    crawl(site.url, depth=1, concurrency=1)
    rorqual.recrawl(all=True)
    assert urls(site, "--only", "changed") == set(paths[-3:])
    assert urls(site, "--only", "noise") >= set(paths[:3])


def test_a_lone_pages_counter_is_noise_once_it_has_differed_at_every_fetch(serve, crawl):
    site = serve({"/": lambda request: f"<p>Hello</p><footer>Visitor {request.attempt}</footer>"})
    collection = crawl(site.url)
    for _ in range(3):
        rorqual.recrawl(all=True)
    assert [visit.reason for visit in collection.history(site.url).visits] == [None, None, None, "every-fetch"]


def test_a_new_query_on_an_asset_is_noise_if_the_file_is_the_same(serve, crawl):
    def pages(version):
        return {f"/{name}": f'<script src="/{name}.js?v={version}"></script>' for name in ("same", "swapped")}

    def script(request):
        return Reply("same" if "same" in request.target else request.target, content_type="text/javascript")

    site = serve({"/": links("same", "swapped")} | pages(1), default=script)
    crawl(site.url)
    site.routes |= pages(2)
    rorqual.recrawl(all=True)
    assert urls(site) == {"/swapped"}
    assert [row["reason"] for row in rows(cli("diff", "--only", "noise", "--json"))] == ["same-file"]


def test_json_is_compared_by_its_values_and_a_header_can_be_a_change(serve, crawl):
    def data(**values):
        return Reply(json.dumps(values), content_type="application/json")

    site = serve(
        {
            "/": links("order", "value", "list", "header"),
            "/order": [data(a=1, b={"c": 2, "d": 3}, took=5), data(took=9, b={"d": 3, "c": 2}, a=1)],
            "/value": [data(a=1, b={"c": 2.5}), data(b={"c": 3.5}, a=1)],
            "/list": [data(a=[1, 2]), data(a=[2, 1])],
            "/header": ["Words", Reply("Words", headers={"X-Robots-Tag": "noindex"})],
        }
    )
    collection = crawl(site.url)
    rorqual.recrawl(all=True)
    assert (urls(site), urls(site, "--only", "noise")) == ({"/value", "/list", "/header"}, {"/order"})
    assert list(collection.diff().text(site / "value"))[-2:] == ["-$.b.c: 2.5", "+$.b.c: 3.5"]
    assert "+[robots] noindex" in collection.diff().text(site / "header")
    assert collection.history(site / "header").visits[-1].change == "changed"
