"""Cookies, credentials, and the guard on private addresses."""

import base64
from pathlib import Path

import pytest

import rorqual
from rorqual.fetch.cookie_file import read_cookie_file
from rorqual.lab import Reply
from rorqual.lab.messages import redirect
from tests.helpers import cli, everything_stored, in_namespace, links, outcomes

BASIC = "Basic " + base64.b64encode(b"ann:s3cret-word").decode()


@pytest.mark.on_both
def test_cookies_are_kept_for_their_site_across_hosts_workers_and_calls(serve, crawl):
    site = serve(default="page", name="www.shop.localhost")
    sibling, stranger = (f"http://{name}.localhost:{site.ports[0]}" for name in ("app.shop", "other"))
    head = b"HTTP/1.1 200 OK\r\nSet-Cookie: wide=1; Domain=shop.localhost\r\nSet-Cookie: own=2\r\n"
    head += b"Set-Cookie: deep=3; Path=/deep\r\nSet-Cookie: bad=4; Domain=other.localhost\r\nContent-Type: text/html\r\n\r\n"
    body = links("a", "drop", "b", f"{sibling}/sibling", f"{stranger}/stranger")
    site.routes |= {
        "/": Reply(raw=[head + body.encode(), "close"]),
        "/drop": Reply(headers={"Set-Cookie": "own=; Max-Age=0"}),
    }
    crawl(site.url, scope="any", max_pages=1)
    crawl(workers=2)
    sent = {
        name: set(site.request_for(f"/{name}").headers.get("cookie", "").split("; "))
        for name in ("a", "b", "sibling", "stranger")
    }
    assert sent == {"a": {"wide=1", "own=2"}, "b": {"wide=1"}, "sibling": {"wide=1"}, "stranger": {""}}


@pytest.mark.parametrize("via", ["/", "/check"])
def test_a_site_that_tests_for_cookies_by_redirecting_gives_its_page(serve, crawl, via):
    def home(request):
        return (
            "<title>In</title>"
            if "cookie" in request.headers
            else Reply(status=302, headers={"Location": via, "Set-Cookie": "ok=1"})
        )

    site = serve({"/": home, "/check": redirect("/")})
    collection = crawl(site.url)
    assert (collection.page(site.url).title, collection.result.failed) == ("In", {})


def test_a_cookie_file_is_used_but_never_copied_and_a_resume_needs_it(serve):
    site = serve({"/": links("a")}, default="page")
    jar = Path("cookies.txt")
    jar.write_text(
        "# Netscape HTTP Cookie File\n#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\tlogin\ts3cret-word\n"
        "127.0.0.1\tFALSE\t/\tFALSE\t1\texpired\tx\n127.0.0.1\tFALSE\t/elsewhere\tFALSE\t0\tother\tx\n"
    )
    cli("crawl", site.url, "--cookies", jar, "--max-pages", 1)
    jar.rename("moved")
    assert "cookies.txt" in cli("crawl", expect=2).stderr
    Path("moved").rename(jar)
    cli("crawl")
    assert site.request_for("/a").headers["cookie"] == "login=s3cret-word"
    assert b"s3cret-word" not in everything_stored()


CLEAN = ".shop.test\tTRUE\t/\tFALSE\t2000000000\tid\ta b,c\nshop.test\tFALSE\t/x\tTRUE\t0\tempty\t\n"


@pytest.mark.parametrize(
    "content",
    [
        ("\ufeff" + CLEAN.replace("\n", "\r\n\r\n")).encode(),
        CLEAN.encode("utf-16"),
        ("My cookies\n" + CLEAN.replace("TRUE", "true").replace("shop", "SHOP")).encode(),
        CLEAN.replace("\t", "    ").encode(),
        CLEAN.replace("2000000000", "2,000,000,000").encode(),
        CLEAN.replace("2000000000", "2E+09").replace("\t", ";").encode(),
        "".join('"' + line.replace("\t", '"\t"') + '"\n' for line in CLEAN.splitlines()).encode(),
        CLEAN.replace("2000000000", "2000000000.5").rstrip().encode(),
    ],
)
def test_cookie_files_as_people_save_them(content):
    Path("jar").write_bytes(content)
    assert read_cookie_file("jar") == {"shop.test": CLEAN.splitlines()}


@pytest.mark.parametrize(("content", "message"), [(CLEAN + "oops\n", "line 3"), ('[{"name": "id"}]', "no cookie")])
def test_a_bad_cookie_file_is_refused_without_being_quoted(content, message):
    Path("jar").write_text(content)
    with pytest.raises(rorqual.UsageError, match=message):
        read_cookie_file("jar")


@pytest.mark.parametrize("in_url", [False, True])
def test_credentials_go_only_to_their_hosts_and_are_never_stored(serve, in_url):
    other = serve(default="page")
    site = serve({"/": links("out", other / "linked") + f'<img src="{other / "i"}">', "/out": redirect(other / "r")})
    login = [site.url.replace("//", "//ann:s3cret-word@")] if in_url else [site.url, "--auth", "ann:s3cret-word"]
    headers = ["--header", "X-Key: s3cret-word", "--header", "Accept-Language: de"]
    done = cli("crawl", *login, *headers, "--scope", "any", "--assets", "--json")
    assert {(each.headers["authorization"], each.headers["x-key"]) for each in site.requests} == {
        (BASIC, "s3cret-word")
    }
    assert sorted(other.asked) == ["/i", "/linked", "/r"]
    assert all(each.headers.keys().isdisjoint({"authorization", "x-key"}) for each in other.requests)
    assert {each.headers["accept-language"] for each in other.requests} == {"de"}
    for kept in (everything_stored(), (done.stdout + done.stderr).encode()):
        assert b"s3cret" not in kept
        assert BASIC[6:].encode() not in kept
    assert "give --auth again" in cli("crawl", expect=2).stderr


def test_a_corrected_password_gets_the_pages(serve, crawl):
    site = serve({"/": lambda request: "in" if request.headers["authorization"] == BASIC else Reply(status=401)})
    assert "status 401" in crawl(site.url, auth="ann:wrong").result.notes[0]
    assert crawl(site.url, auth="ann:s3cret-word").body(site.url) == b"in"


@pytest.mark.on_both
def test_the_source_of_a_credential_is_remembered_and_later_seeds_do_not_get_it(serve):
    site = serve({"/": links("a")}, default="page")
    later = serve(default="page")
    Path("key").write_bytes(b"\xef\xbb\xbfs3cret-word\r\n")
    login = {"LOGIN": "ann:s3cret-word"}
    cli("crawl", site.url, "--auth", "env:LOGIN", "--header", "X-Key: file:key", "--max-pages", 1, env=login)
    assert "LOGIN" in cli("crawl", expect=2).stderr
    cli("crawl", later.url, "-d", "crawl", env=login)
    assert (site.request_for("/a").headers["authorization"], site.request_for("/a").headers["x-key"]) == (
        BASIC,
        "s3cret-word",
    )
    assert later.request_for("/").headers.keys().isdisjoint({"authorization", "x-key"})
    assert b"s3cret" not in everything_stored()


@pytest.mark.parametrize("option", [{"header": "X: a\r\nY: b"}, {"user_agent": "a\nb"}, {"contact": "a\0"}])
def test_typed_text_cannot_add_a_header(option):
    with pytest.raises(rorqual.UsageError, match="one line"):
        rorqual.crawl("http://127.0.0.1:1/", **option)


@pytest.mark.on_both
def test_a_loopback_seed_allows_all_of_loopback(serve, crawl):
    other = serve(default="page", name="localhost")
    site = serve({"/": links(other / "near")})
    assert outcomes(crawl(site.url, scope="any")) == {"/": "fetched", "/near": "fetched"}


@pytest.mark.slow
def test_no_link_redirect_or_name_leads_to_another_private_address():
    """In a network namespace, where every address involved is this machine's own."""
    addresses = "".join(f"ip addr add {address}/32 dev lo; " for address in ("192.0.2.1", "192.0.2.2"))
    in_namespace(f"ip link set lo up; {addresses} python {Path(__file__).with_name('guarded.py')}", "--net")
