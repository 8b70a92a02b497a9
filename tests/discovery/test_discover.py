"""`discover`, with dnsmasq as the DNS server and virtual hosts that share one address."""

import csv
import io
import itertools
import json
from pathlib import Path

import pytest
import trustme

import rorqual
from rorqual.discovery import read_listing
from rorqual.export.rows import write_csv
from rorqual.fetch.resolver import look_up
from rorqual.jobs.crawl.seed_lists import parse_seeds
from rorqual.lab import Reply
from rorqual.lab.messages import NOT_FOUND, redirect
from rorqual.model.values import name_server
from tests.helpers import cli, text, tls_context
from tests.support.name_server import dnsmasq

NAMES = ["a.test", "xn--bcher-kva.test", "c.test"]
HOSTILE = '=1,"x" | url | https://evil.test/\nhttp://evil.test/ # \x1b[2J'

ZONE = """\
; a comment with a " quote
$TTL 1h
$ORIGIN Uni.Test.
@  IN SOA ns1 admin ( 1 ; serial
      2 3 4 5 )
   IN NS ns.provider.test.
   MX 10 mail.provider.test.
www 300 IN CNAME @
lib IN 1h30m A 192.0.2.1
    TXT "v=spf1; (a" "b"
text TXT "no host"
odd TYPE65280 \\# 1 00
_dmarc CNAME elsewhere.test.
k._domainkey CNAME elsewhere.test.
*.pages A 192.0.2.1
$INCLUDE other.zone
$ORIGIN cs
v6 TXT "first"
\taaaa 2001:db8::1
"""


@pytest.mark.parametrize(
    "content",
    [
        "a.test\r\n\r\nBÜCHER.test.\r\nc.test\r\nA.TEST",
        "1,a.test\n2,bücher.test\n3,c.test\n",
        "1 a.test\n2 bücher.test\n3 c.test\n",
        "Top sites\nRank;Domain;Address\n1;a.test;192.0.2.1\n2;bücher.test;192.0.2.1\n3;c.test;192.0.2.1\n",
        "# ours\n; theirs\n*.a.test # main, old\n.bücher.test ; new\nhttps://c.test/a?b\n",
        "domain\tnote\na.test\tA site\nbücher.test\tNS lab and more\nc.test\t\n",
    ],
)
def test_lists_as_people_save_them(content):
    assert read_listing(content, "list") == (NAMES, {}, [])


def test_a_bad_line_is_named_and_stops_nothing():
    listing = read_listing("a.test\nnot a name\n_dmarc.a.test\nhttp://b.test:81/x\nभारत.भारत\n", "list")
    assert listing.names == ["a.test", "http://b.test:81", "xn--h2brj9c.xn--h2brj9c"]
    assert listing.notes == ["list: left out 2 lines without a site's name, such as 'not a name' in line 2."]


def test_a_zone_gives_its_hosts_and_includes_no_other_file():
    Path("other.zone").write_text("secret A 192.0.2.1\n")
    listing = read_listing(ZONE, "zone")
    assert listing.names == ["uni.test", "www.uni.test", "lib.uni.test", "v6.cs.uni.test"]
    assert listing.aliases["www.uni.test"] == "uni.test"
    assert listing.notes == ["zone: line 16 has $INCLUDE, which is not followed; its names are missing."]


def test_a_registrys_zone_from_dig_gives_its_delegations_without_their_glue():
    soa = "ac.uk.\t\t86400\tIN\tSOA\tns0.ja.test. ops.ja.test. 1 2 3 4 5\n"
    records = "ac.uk. 1 IN NS ns0.ja.test.\nox.ac.uk. 1 IN NS dns0.ox.ac.uk.\ndns0.ox.ac.uk. 1 IN A 192.0.2.1\ncam.ac.uk. 1 in ns dns0.ox.ac.uk.\n"
    dug = f"\n; <<>> DiG 9.18 <<>> axfr ac.uk\n;; global options: +cmd\n{soa}{records}{soa};; XFR size: 6 records\n"
    assert read_listing(dug, "-") == (["ox.ac.uk", "cam.ac.uk"], {}, [])


def test_a_zone_without_an_origin():
    relative = "@ NS ns.other.test.\nlib A 192.0.2.1\n"
    names = ["uni.test", "lib.uni.test"]
    assert read_listing(relative, "zone", "uni.test.").names == read_listing(relative, "db.uni.test").names == names
    assert read_listing("uni.test 1 IN SOA a. b. 1 2 3 4 5\nlib.uni.test 1 IN A 192.0.2.1", "export").names == names
    with pytest.raises(rorqual.UsageError, match=r"line 1: '@' is relative.*--origin"):
        read_listing(relative, "zone")
    with pytest.raises(rorqual.UsageError, match="line 2: a quote or a parenthesis"):
        read_listing("$ORIGIN a.test.\n@ SOA a b ( 1\nlib A 192.0.2.1\n", "zone")


@pytest.mark.parametrize("title", [HOSTILE, "a|url|b https://evil.test/", "\turl\thttps://evil.test/", '"', "b.test"])
def test_no_title_adds_or_changes_a_seed(title):
    urls = ["http://a.test/a,b", "http://a.test/;c|d"]
    out = io.StringIO()
    write_csv([{"url": url, "title": " ".join(title.split())} for url in urls], ("url", "title"), out)
    assert parse_seeds(out.getvalue(), "seeds") == urls


def test_dns_servers_as_people_name_them():
    typed = ["192.0.2.1", "@NS.test", "127.0.0.1#5353", "::1", "[::1]:54"]
    assert list(map(name_server, typed)) == ["192.0.2.1:53", "ns.test:53", "127.0.0.1:5353", "[::1]:53", "[::1]:54"]


class Web:
    """Virtual hosts. A name that is not among them gets a 404, and one in `fronts` that for every page."""

    def __init__(self, serve, **options):
        self.fronts = {}
        self.robots = {}
        self.server = serve({"/robots.txt": self._robots}, default=self._front, **options)
        self.port = self.server.ports[0]

    def url(self, name):
        return self.server.url.replace("127.0.0.1", name)

    def _robots(self, request):
        return self.robots.get(request.host.partition(":")[0], NOT_FOUND)

    def _front(self, request):
        front = self.fronts.get(request.host.partition(":")[0], NOT_FOUND)
        return front(request) if callable(front) else front


def page(title, words):
    return f'<title>{title}</title><p>{words}</p><a href="/more">more</a>'


@pytest.mark.slow
def test_sites_are_found_folded_written_and_compared(serve, crawl):
    authority = trustme.CA()
    ticks = itertools.count()
    authority.cert_pem.write_to_path("root.pem")
    web = Web(serve)
    secure = Web(serve, tls=tls_context("safe.test", authority))
    secure.fronts["safe.test"] = web.fronts["safe.test"] = page("Safe", "locks")
    web.fronts |= dict.fromkeys(["a.test", "www.a.test", "mirror.test"], page("A", "apples"))
    web.fronts |= dict.fromkeys(["clock.test", "alias.test"], lambda _: page("Clock", f"time {next(ticks)}"))
    web.fronts |= {
        "old.test": redirect(web.url("a.test"), 301),
        "fresh.test": f'<meta http-equiv="refresh" content="0; url={web.url("a.test")}">',
        "www.only.test": page(HOSTILE, "odd"),
        "one.test": page("Home", "physics and its staff"),
        "two.test": page("Home", "history for students"),
        "deep.test": lambda request: redirect("/en/home") if request.target == "/" else page("Deep", "down"),
        "shy.test": page("Shy", "hidden"),
    }
    web.robots["shy.test"] = text("User-agent: *\nDisallow: /")
    cnames = {"alias.test": "clock.test", "one.test": "empty.test", "two.test": "empty.test"}
    hosts = [name for name in [*web.fronts, "empty.test"] if name not in cnames]
    listed = ["alias.test", *(name for name in [*web.fronts, "empty.test", "later.test"] if "www" not in name)]
    Path("names.txt").write_text("\n".join([*listed, "only.test"]))
    flags = "--http-port", web.port, "--https-port", secure.port, "--ca-file", "root.pem", "--retries", 0

    with dnsmasq(hosts, cnames) as server:
        flags += "--allow-private-host", "127.0.0.0/8", "--contact", "ann@a.test"
        first = json.loads(cli("discover", "names.txt", "-o", "seeds", "--json", "--dns-server", server, *flags).stdout)
        assert {site["url"]: sorted(site["names"]) for site in first["sites"]} == {
            secure.url("safe.test"): ["safe.test"],
            web.url("a.test"): ["a.test", "fresh.test", "mirror.test", "old.test", "www.a.test"],
            web.url("clock.test"): ["alias.test", "clock.test"],
            **{web.url(name): [name] for name in ("www.only.test", "one.test", "two.test", "deep.test", "shy.test")},
        }
        assert first["missed"] == {"status 404": ["empty.test"], "dns-error": ["later.test"]}
        requests = web.server.requests
        assert {request.target for request in requests} == {"/robots.txt", "/", "/en/home"}
        assert [request.target for request in requests if request.host.startswith("shy")] == ["/robots.txt"]
        assert all("ann@a.test" in request.headers["user-agent"] for request in requests)

        written = Path("seeds").read_text()
        assert dict(csv.reader(io.StringIO(written)))[web.url("deep.test")] == "Deep"
        assert "\x1b" not in written
        seeds = parse_seeds(written, "seeds")
        assert seeds == [site["url"] for site in first["sites"]]
        assert crawl(seeds, depth=0, dns_server=server, ca_file="root.pem").page(web.url("a.test")).title == "A"

    web.fronts |= {"later.test": page("Later", "new"), "one.test": Reply("busy", 503), "two.test": NOT_FOUND}
    web.fronts["clock.test"] = web.fronts["alias.test"] = redirect(web.url("deep.test"))
    del secure.fronts["safe.test"]
    with dnsmasq([*(name for name in hosts if "only" not in name), "later.test"], cnames) as server:
        again = cli("discover", "--dns-server", server, *flags, stdin=Path("names.txt").read_text())
    changes = {line.split()[1]: line.split()[0] for line in again.stderr.splitlines() if "  http" in line}
    assert changes == {
        web.url("later.test"): "new",
        web.url("one.test"): "unreachable",
        web.url("safe.test"): "moved",
        **dict.fromkeys(map(web.url, ["two.test", "www.only.test", "clock.test"]), "gone"),
    }
    assert web.url("one.test") in parse_seeds(again.stdout, "seeds")


@pytest.mark.slow
def test_the_seed_list_has_the_format_of_its_name(serve):
    web = Web(serve)
    web.fronts["a.test"] = page("A", "apples")
    flags = "--http-port", web.port, "--https-port", 0, "--allow-private", "-o", "seeds.json"
    with dnsmasq(["a.test"]) as server:
        done = cli("discover", "--dns-server", server, *flags, stdin="a.test")
    assert json.loads(Path("seeds.json").read_text()) == [{"url": web.url("a.test"), "title": "A"}]
    assert "--seeds" not in done.stdout


@pytest.mark.slow
def test_the_guard_holds_a_stopped_call_resumes_and_a_dns_failure_removes_nothing(serve):
    web = Web(serve)
    web.fronts["a.test"] = page("A", "apples")
    options = {"http_port": web.port, "https_port": 0, "retries": 0}
    with dnsmasq(["a.test"]) as server:
        assert rorqual.discover(["a.test"], dns_server=server, **options).missed == {"private-address": ["a.test"]}
        assert web.server.log == []
        options["allow_private"] = True
        assert rorqual.discover(["a.test"], dns_server=server, max_time=0.001, **options).stop_reason == "max-time"
        assert rorqual.discover(["a.test"], dns_server=server, **options).seeds == [web.url("a.test")]
        assert look_up("no.test", server).is_passing is False
    with dnsmasq([], domain="other") as refusing:
        (kept,) = rorqual.discover(["a.test"], dns_server=refusing, **options).sites
        assert (kept.change, kept.detail, kept.title) == ("unreachable", "dns-unavailable", "A")
        assert rorqual.discover(["a.test"], dns_server=refusing, gone_after=0, **options).gone[0].url == kept.url
