"""A logged-in crawl keeps no usable secret but in one file, and its folder is private."""

import base64
import contextlib
import gzip
import os
import shutil
import signal
import sqlite3
import stat
import threading
from pathlib import Path
from urllib.parse import quote

import pytest

import rorqual
from rorqual.lab import Reply
from rorqual.store import settings_file
from rorqual.store.storage import Storage
from tests import helpers
from tests.helpers import assert_archive_is_valid, cli, links, raw, start, text, warc_files, warc_records

TOKEN = "s3cr3t"  # Every secret here has this in it.
GIVEN = f"{TOKEN}-given-0000"
SESSION_FILE = ["crawl/cookies.sqlite"]


@pytest.fixture(autouse=True)
def _usual_umask():
    before = os.umask(0o022)
    yield
    assert os.umask(before) == 0o022


def cookie_file(value=GIVEN, domain="127.0.0.1\tFALSE"):
    Path("cookies.txt").write_text(f"{domain}\t/\tFALSE\t0\tsid\t{value}\n")
    return "cookies.txt"


def content_of(path):
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


def holders(secret=TOKEN, directory="crawl"):
    """The files that hold it, and `catalog` if a server's does."""
    paths = {*filter(Path.is_file, Path(directory).rglob("*")), *warc_files(directory)}
    found = sorted(str(path) for path in paths if secret.encode() in content_of(path))
    with Storage.find(directory) as storage:
        database = storage.catalog.database
        rows = [list(database.dump(*table)) for table in database.tables().items()]
    return found + ["catalog"] * (secret in repr(rows))


def open_to_others(*folders):
    paths = [path for folder in map(Path, folders) for path in (folder, *folder.rglob("*"))]
    return [str(path) for path in paths if stat.S_IMODE(path.stat().st_mode) != (0o700 if path.is_dir() else 0o600)]


class Renewing:
    """Pages in a chain. Each needs the latest token, and replaces it."""

    def __init__(self, pages=4, hosts=("",), attributes=""):
        self.token = GIVEN
        self.served = []
        self._pages = pages
        self.hosts = hosts
        self._attributes = attributes

    def __call__(self, request):
        if request.headers.get("cookie") != f"sid={self.token}":
            return Reply("Log in", 403)
        number = int(request.target[1:] or 0)
        self.served.append(number)
        self.token = f"{TOKEN}-renewed-{len(self.served)}"
        host = self.hosts[number % len(self.hosts)]
        onward = f"//{host}/{number + 1}" if host else f"/{number + 1}"
        headers = {"Set-Cookie": f"sid={self.token}; Path=/; HttpOnly{self._attributes}"}
        return Reply(links(onward) if number + 1 < self._pages else "end", headers=headers)


@pytest.mark.on_both
def test_a_renewed_session_is_in_one_file_and_serves_a_resume(serve, crawl):
    site = serve(default=(pages := Renewing()))
    crawl(site.url, cookies=cookie_file(), max_pages=2, soft_404s=False)
    collection = crawl()
    assert pages.served == [0, 1, 2, 3]
    assert holders() == SESSION_FILE and holders(GIVEN) == []
    (record,) = warc_records(type="response", url=site.url)
    assert b"\r\nSet-Cookie: sid=; Path=/; HttpOnly\r\n" in record.block
    assert record.fields["Rorqual-Redacted"] == "set-cookie"
    assert_archive_is_valid()
    collection.export_warc("out.warc.gz")
    assert TOKEN.encode() not in content_of(Path("out.warc.gz"))


def test_a_worker_that_joins_sends_no_cookie_to_the_cluster(serve, places):
    site = serve(default=(pages := Renewing()))
    where = places()
    flags = [f"--{name}={place}" for name, place in where.items()]
    with start("crawl", site.url, "--cookies", cookie_file(), "--no-soft-404s", "--workers", 0, *flags) as leader:
        try:
            cli("worker", "--catalog", where["catalog"])
        finally:
            leader.terminate()
    assert pages.served == [0, 1, 2, 3]
    assert holders() == []


def test_a_crawl_with_no_login_archives_cookies_as_sent(serve, crawl):
    site = serve({"/": Reply("page", headers={"Set-Cookie": f"sid={GIVEN}"})})
    crawl(site.url, header={"Accept-Language": "de"})
    (record,) = warc_records(type="response", url=site.url)
    assert f"Set-Cookie: sid={GIVEN}".encode() in record.block and "Rorqual-Redacted" not in record.fields
    assert stat.S_IMODE(Path("crawl").stat().st_mode) == 0o755 and not Path(SESSION_FILE[0]).exists()


@pytest.mark.slow_after_first
@pytest.mark.parametrize("way", ["auth", "header", "seed", "section", "later", "left-out"])
def test_each_way_to_log_in_counts(serve, crawl, way):
    def page(request):
        is_known = "authorization" in request.headers or "x-member" in request.headers or way == "left-out"
        return Reply(links("a", "b"), headers={"Set-Cookie": f"sid={TOKEN}-{request.target}" if is_known else "a=b"})

    site = serve(default=page)
    if way in ("later", "left-out"):
        crawl(site.url, max_pages=1, archive="warcs", auth="ann:pw" if way == "left-out" else None)
    seed = site.url.replace("//", "//ann:pw@") if way == "seed" else site.url
    options = {
        "header": {"header": {"X-Member": "1"}},
        "seed": {},
        "section": {"sites": {site.host: {"auth": "ann:pw"}}},
        "left-out": {"auth": None},
    }
    crawl(seed, archive="warcs", **options.get(way, {"auth": "ann:pw"}))
    assert holders() == SESSION_FILE
    assert open_to_others("crawl", "warcs") == []


@pytest.mark.slow
def test_every_kind_of_response_and_field_is_blanked(serve, crawl):
    def answer(status, *fields, body=b""):
        lines = "".join(f"{field}\r\n" for field in fields)
        return raw(f"HTTP/1.1 {status} \r\nConnection: close\r\n{lines}\r\n".encode() + body)

    basic = base64.b64encode(f"ann:{TOKEN}".encode()).decode()
    chunks = f"2\r\nhi\r\n0\r\nSet-Cookie: late={TOKEN}\r\n\r\n".encode()
    routes = {
        "/redirect": answer(302, "Location: /", f"set-COOKIE:a={TOKEN}"),
        "/error": answer(404, f"Set-Cookie: b=x\r\n\t{TOKEN}; Secure", f'Set-Cookie2: c="x;{TOKEN}"; Version=1'),
        "/joined": answer(200, f"Set-Cookie: d=1; Path=/, e={TOKEN}; Expires=Wed, 21 Oct 2099 07:28:00 GMT"),
        "/nameless": answer(200, f"Set-Cookie: {TOKEN}", f"Set-Cookie: {TOKEN}AAAAAAAAAAAAAAAA=="),
        "/renews": answer(200, f"X-Member: {TOKEN}2", f"X-CSRF-Token: {TOKEN}3", f"Authentication-Info: {TOKEN}4"),
        "/echoes": answer(200, f"X-Debug: Basic {basic}", f"X-Seen: {TOKEN}1", "X-Author: Ann", "Server: lab"),
        "/trailer": answer(200, "Transfer-Encoding: chunked", body=chunks),
        "/cut": answer(200, "Content-Length: 99", f"Set-Cookie: f={TOKEN}", body=b"half"),
        "/same": [answer(200, 'ETag: "1"', body=b"same"), answer(304, f"Set-Cookie: g={TOKEN}")],
    }
    site = serve(routes | {"/": links(*routes), "/robots.txt": answer(200, f"Set-Cookie: h={TOKEN}")})
    login = {"auth": f"ann:{TOKEN}", "header": {"X-Member": f"{TOKEN}1"}, "retries": 0}
    collection = crawl(site.url, **login)
    rorqual.recrawl(all=True, **login)
    assert holders() == SESSION_FILE and holders(basic) == []
    assert collection.body(site / "trailer") == b"hi" and collection.body(site / "same") == b"same"
    headers = collection.page(site / "echoes").headers
    assert (headers["x-debug"], headers["x-author"], headers["server"]) == ("", "Ann", "lab")
    assert collection.page(site / "joined").headers["set-cookie"] == "d=; Path=/; Expires=Wed, 21 Oct 2099 07:28:00 GMT"
    assert warc_records(type="revisit", url=site / "same")[0].fields["Rorqual-Redacted"] == "set-cookie"
    assert_archive_is_valid()


def test_a_token_that_a_page_shows_is_replaced_and_what_only_looks_like_one_is_kept(serve, crawl):
    renewed = f"{TOKEN}/new+token=="
    in_json = renewed.replace("/", "\\/")
    kept = "english ann.smith84 product-12345 /docs/page-1 password XMLHttpRequest"
    shown = f"<title>{GIVEN}</title><p>{kept}</p>{renewed} {quote(renewed, safe='')} {in_json}".encode()
    cookies = ["lang=english", "session_user=ann.smith84", "seen=product-12345", "auth_next=/docs/page-1"]
    fields = "".join(f"Set-Cookie: {cookie}; HttpOnly\r\n" for cookie in [*cookies, f"sid={renewed}"])
    head = f"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Encoding: gzip\r\n{fields}\r\n"
    large = b"x" * (2**20 - 5) + renewed.encode() + b"y" * 2**20
    site = serve({"/": raw(head.encode() + gzip.compress(shown + links("large").encode())), "/large": Reply(large)})
    collection = crawl(site.url, cookies=cookie_file(), auth="ann:password", header="X-Requested-With: XMLHttpRequest")
    page = collection.page(site.url)
    assert kept in page.text and TOKEN not in page.text and page.text.count("redacted") == 4
    assert collection.body(site / "large").strip(b"xy").decode() in page.text
    assert warc_records(type="response", url=site.url)[0].fields["Rorqual-Redacted"] == "set-cookie, body"
    assert holders() == SESSION_FILE and holders(GIVEN) == []
    assert_archive_is_valid()


def test_a_link_gets_its_token_back_as_it_is_sent(serve, crawl):
    token = f"{TOKEN}/new+token=="
    targets = [f"/a?key={quote(token, safe='')}", f"/b?key={GIVEN}"]
    headers = {"Location": targets[0], "Set-Cookie": f"csrf={token}"}
    site = serve({"/": Reply(status=302, headers=headers), targets[0]: links(targets[1]), targets[1]: "found"})
    crawl(site.url, cookies=cookie_file(), max_pages=1)
    assert [page.text for page in crawl().pages(ok=True)][-1] == "found"
    assert site.asked == ["/", *targets]
    assert holders() == SESSION_FILE and holders(GIVEN) == []


@pytest.mark.slow
@pytest.mark.feature("render")
def test_a_tab_sees_no_token(serve, crawl):
    if not shutil.which("chromium"):
        pytest.skip("needs Chromium")
    page = f'<script>fetch("/data?key={GIVEN}").then(r => r.text()).then(t => document.title = t)</script>'
    site = serve({"/": page, f"/data?key={GIVEN}": text(f"for {GIVEN}")})
    collection = crawl(site.url, cookies=cookie_file(), render="always")
    assert collection.page(site.url).title.startswith("for redacted")
    assert holders() == []


@pytest.mark.slow
@pytest.mark.feature("render")
def test_an_app_sends_its_tokens_and_none_is_archived(serve, crawl):
    if not shutil.which("chromium"):
        pytest.skip("needs Chromium")
    bearer = f"{TOKEN}9f8a7b6c5d4e3f2a"
    guard = f"{TOKEN}1b2c3d4e5f6a7b8c"
    page = """<script type=module>const {access_token} = await (await fetch("/grant")).json();
        const headers = {Authorization: "Bearer " + access_token, "X-XSRF-Token": document.cookie.split("=")[1]};
        document.title = await (await fetch("/data", {headers})).text()</script>"""

    def data(request):
        sent = request.headers["authorization"], request.headers["x-xsrf-token"]
        return text("Open" if sent == (f"Bearer {bearer}", f"{guard}=") else "Closed")

    grant = Reply(f'{{"access_token": "{bearer}"}}', content_type="application/json")
    home = Reply(page, headers={"Set-Cookie": f"XSRF-TOKEN={guard}%3D"})
    site = serve({"/": home, "/grant": grant, "/data": data})
    assert crawl(site.url, cookies=cookie_file()).page(site.url).title == "Open"
    assert holders() == SESSION_FILE


def test_the_password_of_a_proxy_that_cannot_be_used_is_not_quoted(serve):
    site = serve()
    done = cli("crawl", site.url, "--retries", 0, env={"http_proxy": f"odd://ann:{TOKEN}@{site.host}"}, expect=3)
    assert f"odd://{site.host}" in done.stderr and TOKEN not in done.stdout + done.stderr
    assert holders() == []


def test_a_cookie_that_names_the_page_last_seen_hides_no_link(serve, crawl):
    names = [f"550e8400-e29b-41d4-a716-44665544000{number}" for number in range(3)]
    site = serve(
        default=lambda request: Reply(links(*names), headers={"Set-Cookie": f"last={request.target[1:]}; HttpOnly"})
    )
    collection = crawl(site.url, auth="ann:pw", soft_404s=False)
    assert [page.text for page in collection.pages(ok=True)] == [links(*names)] * 4


@pytest.mark.slow
@pytest.mark.parametrize(
    ("names", "attributes", "domain"),
    [
        (("a.shop.localhost", "b.shop.localhost"), "; Domain=shop.localhost", ".shop.localhost\tTRUE"),
        (("127.0.0.1", "127.0.0.1"), "", "127.0.0.1\tFALSE"),
    ],
    ids=["one server", "two servers, which two workers may have"],
)
def test_a_session_that_was_renewed_just_before_a_kill_goes_on(serve, names, attributes, domain):
    pages = Renewing(8, attributes=attributes)
    reached = threading.Event()

    def page(request):
        if request.target == "/5" and not reached.is_set():
            reached.set()
            return Reply(fault="stall")
        return pages(request)

    site, other = (serve(default=page, name=name) for name in names)
    pages.hosts = site.host, other.host
    flags = ["--cookies", cookie_file(domain=domain), "--scope", "domain", "--no-soft-404s"]
    with start("crawl", site.url, "--workers", 2, *flags) as process:
        has_reached = reached.wait(60)
        os.killpg(process.pid, signal.SIGKILL)
    assert has_reached
    assert holders() == SESSION_FILE
    cli("crawl")
    assert set(pages.served) == set(range(8))


@pytest.mark.slow_after_first
@pytest.mark.parametrize("login", ["cookies", "header"])
def test_a_new_login_is_not_hidden_by_the_old_session(serve, crawl, login):
    def given(value):
        return {"cookies": cookie_file(value)} if login == "cookies" else {"header": f"Cookie: sid={value}"}

    site = serve({"/": Reply(links("a"), headers={"Set-Cookie": f"sid={TOKEN}"})}, default="page")
    crawl(site.url, max_pages=1, **given("first"))
    crawl(**given("second"))
    assert site.request_for("/a").headers["cookie"] == "sid=second"
    assert holders() == []


def as_released(site, crawl):
    """What format 2 made of a logged-in crawl: one with no login, but for its settings."""
    crawl(site.url, max_pages=1, soft_404s=False).close()
    with Path("crawl/rorqual.toml").open("a") as settings:
        settings.write(f'cookies = "{Path(cookie_file()).absolute()}"\n')
    assert "crawl/catalog.sqlite" in holders()


@pytest.mark.slow
def test_the_cookies_of_format_2_leave_the_catalog(serve, crawl):
    site = serve({"/": Reply(links("a"), headers={"Set-Cookie": f"sid={TOKEN}-old"})}, default="page")
    as_released(site, crawl)
    crawl()
    assert site.request_for("/a").headers["cookie"] == f"sid={TOKEN}-old"
    assert [path for path in holders() if "archive" not in path] == SESSION_FILE
    assert open_to_others("crawl") == []
    with contextlib.closing(sqlite3.connect("crawl/catalog.sqlite")) as catalog:
        assert catalog.execute("SELECT value FROM facts WHERE name = 'digest of cookies'").fetchall() == [("null",)]


@pytest.mark.slow
def test_a_purge_leaves_nothing_of_a_session_of_format_2(serve, crawl):
    cookie = {"Set-Cookie": f"sid={TOKEN}-old"}
    same = Reply("the same text " * 9, headers=cookie)
    site = serve({"/": Reply(links("a", "b"), headers=cookie), "/a": same, "/b": same})
    for _ in range(2):
        crawl(site.url, max_pages=1).close()
    as_released(site, crawl)
    with rorqual.Collection() as collection:
        collection.forget(site / "a", purge=True)
        assert collection.body(site / "b") == same.body.encode() and len(collection.page(site.url).links) == 2
    assert holders() == SESSION_FILE
    assert open_to_others("crawl") == []
    assert_archive_is_valid()


@pytest.mark.slow_after_first
@pytest.mark.on_both
@pytest.mark.parametrize("is_released", [False, True])
def test_only_a_copy_on_this_machine_has_the_session(serve, crawl, is_released):
    site = serve({"/": Reply(links("a"), headers={"Set-Cookie": f"sid={TOKEN}-new"})}, default="page")
    login = {"cookies": cookie_file()}
    rorqual.crawl(site.url, max_pages=1, workers=1, **{} if is_released else login)
    if is_released:
        settings_file.save(Path("crawl/rorqual.toml"), {"cookies": str(Path("cookies.txt").absolute())}, {})
    places = helpers.places_for("copy")
    with rorqual.Collection() as collection:
        collection.copy("copy", **places)
    found = [path for path in holders(directory="copy") if not (is_released and "warc.gz" in path)]
    assert found == ([] if places else ["copy/cookies.sqlite"])
    assert open_to_others("copy") == []
    crawl((), "copy")
    assert site.request_for("/a").headers["cookie"] == f"sid={GIVEN if places else f'{TOKEN}-new'}"


def test_the_files_of_the_user_and_a_folder_of_all_users_are_left_alone(serve, crawl):
    site = serve(default="page")
    Path("notes.txt").touch()
    crawl(site.url, ".", auth="ann:pw")
    assert stat.S_IMODE(Path("notes.txt").stat().st_mode) == 0o644
    Path("shared").mkdir()
    Path("shared").chmod(0o1777)
    assert "for all users" in cli("crawl", site.url, "-d", "shared", "--auth", "ann:pw", expect=3).stderr
    assert stat.S_IMODE(Path("shared").stat().st_mode) == 0o1777


def test_the_settings_file_keeps_its_mode(serve, crawl):
    crawl(serve(default="page").url)
    Path("crawl/rorqual.toml").chmod(0o600)
    crawl(depth=3)
    assert stat.S_IMODE(Path("crawl/rorqual.toml").stat().st_mode) == 0o600


def test_a_damaged_session_file_is_named(serve, crawl):
    crawl(serve(default="page").url, cookies=cookie_file())
    Path(SESSION_FILE[0]).write_bytes(b"junk" * 999)
    assert "cookies.sqlite is damaged; delete it" in cli("crawl", expect=3).stderr


def test_a_date_a_slug_or_a_preference_in_a_cookie_stays_in_the_pages(serve, crawl):
    kept = {
        "last_viewed": "how-to-install-on-debian",
        "session_start": "2026-12-30",
        "login_at": "2026-12-30T10:00:00Z",
        "session_theme": "dark-mode",
        "auth_mailbox": "alice@example.org",
        "auth": "logged-in",
        "workspace": "0b9f6f0e-6c1d-4f43-9a55-1f0d0c5b7a21",
        "last_commit": "4fbcedd0a1b2c3d4e5f60718293a4b5c6d7e8f90",
        "session_page": "/wiki/HTTP2_and_TLS13",
        "login_since": "2026-12-30T10:00:00.123+01:00",
    }
    fields = "".join(f"Set-Cookie: {name}={value}; HttpOnly\r\n" for name, value in kept.items())
    page = " ".join(kept.values()) + links("how-to-install-on-debian")
    site = serve({"/": raw(f"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n{fields}\r\n{page}".encode())}, default=page)
    pages = crawl(site.url, cookies=cookie_file()).pages(ok=True)
    assert {each.url: each.text for each in pages} == {site.url: page, site / "how-to-install-on-debian": page}


@pytest.mark.parametrize("codec", ["utf-8", "utf-16", "utf-16-be"])
def test_a_token_is_found_however_a_page_escapes_it(serve, crawl, codec):
    token = f"{TOKEN}/9aQx+Lm=="
    jwt = f"eyJhbGciOiJIUzI1NiJ9.e30.{TOKEN}abcdefghijklmnop"
    nested = f"/in?next={quote('/a?key=' + quote(token, safe=''), safe='')}"
    escaped = [token.replace("+", each) for each in ("&#x2B;", "&#43;", "&plus;", "\\u002B", "\\x2b")]
    page = f"<p>Größe {' '.join(escaped)} {jwt}</p>{links(nested)}".encode(codec)
    label = f"text/html; charset={codec.replace('-be', 'be')}"
    site = serve({"/": Reply(page, content_type=label, headers={"Set-Cookie": f"cms_user={jwt}"})}, default="page")
    stored = crawl(site.url, cookies=cookie_file(token)).page(site.url).text
    assert ("Größe" in stored, TOKEN in stored, stored.count("redacted"), site.asked) == (True, False, 7, ["/", nested])
    assert holders() == SESSION_FILE


@pytest.mark.parametrize(
    "wrapped", ["Bearer%20{jwt}", "%7B%22token%22%3A%22{jwt}%22%7D", "{id}.node1", "s%3A{id}.Zm9vYmFyYmF6cXV4"]
)
def test_a_token_is_found_without_what_its_cookie_wraps_it_in(serve, crawl, wrapped):
    tokens = {"jwt": f"eyJhbGciOiJIUzI1NiJ9.e30.{TOKEN}abcdefgh", "id": f"{TOKEN}Q7x9LmP2vB8nK4"}
    target = "/a?key=" + tokens["jwt" if "jwt" in wrapped else "id"]
    site = serve({"/": links(target), target: "found"})
    crawl(site.url, cookies=cookie_file(wrapped.format(**tokens)))
    assert (site.asked, holders()) == (["/", target], [])
