import dataclasses
import fnmatch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rorqual.model.errors import UsageError
from rorqual.model.http import Head
from rorqual.model.records import Offer, Seed
from rorqual.model.settings import DROPPED_PARAMETERS, Settings
from rorqual.policy.addresses import may_connect, network_of
from rorqual.policy.parameters import drop_parameters
from rorqual.policy.politeness import MAX_RETRY_AFTER, Clock, retry_after
from rorqual.policy.robots import MAX_SIZE, Robots
from rorqual.policy.scope import Roots, Scope
from rorqual.policy.urls import site_of, typed_url

pytestmark = [pytest.mark.every_python, pytest.mark.lowest_versions]

NETWORKS = {
    "public": "93.184.216.34 2606:2800:220:1::1 ::ffff:93.184.216.34 64:ff9b::5db8:d822 172.32.0.1",
    "loopback": "127.0.0.1 127.9.9.9 ::1 ::ffff:127.0.0.1",
    "private": "10.0.0.1 172.16.0.1 192.168.1.1 169.254.169.254 100.64.0.1 0.0.0.0 224.0.0.1 255.255.255.255 192.0.0.8 "
    ":: fe80::1 fe80::1%eth0 fd00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 64:ff9b::a00:1 64:ff9b::7f00:1 2002:a00:1:: ::7f00:1",
}


@pytest.mark.parametrize("network", NETWORKS)
def test_what_an_address_is(network):
    assert {address: network_of(address) for address in NETWORKS[network].split()} == dict.fromkeys(
        NETWORKS[network].split(), network
    )


@pytest.mark.parametrize(
    ("settings", "seed", "allowed"),
    [
        ({}, "public", "93.184.216.34"),
        ({}, "loopback", "93.184.216.34 127.0.0.2"),
        ({}, "this host", "93.184.216.34 127.0.0.2 10.1.2.3 169.254.0.9"),
        ({"allow_private": True}, "public", "93.184.216.34 127.0.0.2 10.1.2.3 169.254.0.9"),
        ({"allow_private_host": ("10.1.0.0/16", "other.test")}, "public", "93.184.216.34 10.1.2.3"),
        ({"allow_private_host": ("*.corp.test",)}, "public", "93.184.216.34 127.0.0.2 10.1.2.3 169.254.0.9"),
    ],
)
def test_the_guard(settings, seed, allowed):
    seeds = {"is_private_seed": seed == "this host", "has_loopback_seed": lambda: seed == "loopback"}
    addresses = ["93.184.216.34", "127.0.0.2", "10.1.2.3", "169.254.0.9"]
    assert [
        each for each in addresses if may_connect("wiki.corp.test:81", each, Settings(**settings), **seeds)
    ] == allowed.split()


@pytest.mark.parametrize(
    ("delay", "is_loopback", "response_time", "crawl_delay", "wait"),
    [
        (None, False, 0.1, 0, 0.5),
        (None, False, 2, 0, 4),
        (None, False, 2, 9, 9),
        (None, True, 2, 0, 0),
        (0, False, 2, 0, 0),
        (0.1, True, 2, 3, 3),
    ],
)
def test_the_wait(delay, is_loopback, response_time, crawl_delay, wait):
    clock = Clock(Settings(delay=delay))
    clock.is_loopback = is_loopback
    clock.start(100)
    assert clock.is_full
    clock.finish(100 + response_time, response_time)
    clock.set_crawl_delay(crawl_delay)
    assert clock.not_before == pytest.approx(100 + response_time + wait)


@pytest.mark.parametrize(
    ("fields", "seconds"),
    [
        ("7", 7),
        ("99999999999", MAX_RETRY_AFTER),
        ("-1", 0),
        ("soon", None),
        ("Thu, 01 Jan 1970 00:01:45 GMT", 5),
        ("Sun, 06 Nov 1994 08:49:40 GMT\r\nDate: Sun, 06 Nov 1994 08:49:37 GMT", 3),
    ],
)
def test_retry_after(fields, seconds):
    assert retry_after(Head(f"HTTP/1.1 429 X\r\nRetry-After: {fields}\r\n\r\n".encode()), 100) == seconds


@pytest.mark.parametrize(
    ("body", "delay"),
    [
        ("User-agent: *\nCrawl-delay: 2.5", 2.5),
        ("User-agent: *\nCrawl-delay: 9\nDisallow:\nUser-agent: Rorqual/2\nCRAWL-DELAY : 0,5 # slow", 0.5),
        ("User-agent: other\nCrawl-delay: 9\nDisallow: /\nUser-agent: *\nCrawl-delay: inf", 0),
        ("User-agent: slowbot\nCrawl-delay: 60\n\nUser-agent: *\nCrawl-delay: 1\nDisallow: /x", 1),
        ("User-agent: *\nCrawl-delay: 1\n\nUser-agent: slowbot\nCrawl-delay: 60", 1),
    ],
)
def test_crawl_delay(body, delay):
    assert Robots(body.encode(), "Rorqual/1").crawl_delay == delay


def test_a_huge_robots_txt_is_read_up_to_a_whole_line():
    start = b"User-agent: *\nDisallow: /\n#"
    rules = Robots(start.ljust(MAX_SIZE - 9) + b"\nAllow: /only-this", "Rorqual")
    assert rules.forbidding_rule("/x") == "Disallow: /"


@given(st.text("ab/*", max_size=8), st.booleans(), st.text("ab/", max_size=8))
def test_a_rule_matches_as_a_glob_does(pattern, anchored, path):
    rules = Robots(f"User-agent: *\nDisallow: /{pattern}{'$' * anchored}".encode(), "Rorqual")
    assert bool(rules.forbidding_rule(f"/{path}")) == fnmatch.fnmatchcase(path, pattern + "*" * (not anchored))


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("example.org", "http://example.org/"),
        (" EXAMPLE.org:8080/A b#c ", "http://example.org:8080/A%20b"),
        ("localhost:8000", "http://localhost:8000/"),
        ("HTTPS://bücher.example:443", "https://xn--bcher-kva.example/"),
        ("//example.org/x", "http://example.org/x"),
    ],
)
def test_typed_urls(typed, url):
    assert typed_url(typed) == (url, None)


@pytest.mark.parametrize(
    "typed", ["", "file:///etc/passwd", "htp://x.org", "./site", "/var/www", "two words", "me@example.org"]
)
def test_what_is_no_url_is_refused(typed):
    with pytest.raises(UsageError):
        typed_url(typed)


def test_a_seed_that_is_a_public_suffix_holds_the_sites_under_it():
    roots = Roots([Seed("http://ac.uk/"), Seed("http://ann.github.io/")])
    hosts = ["www.ox.ac.uk", "bbc.co.uk", "www.ann.github.io", "bob.github.io"]
    assert [roots.hold(f"http://{host}/", host, "domain") for host in hosts] == [True, False, True, False]


def test_sites():
    hosts = ["a.b.ox.ac.uk", "ann.github.io", "www.example.org:81", "10.0.0.1:81", "[::1]:81"]
    assert list(map(site_of, hosts)) == ["ox.ac.uk", "ann.github.io", "example.org", "10.0.0.1", "::1"]


@pytest.mark.parametrize(
    ("target", "clean"),
    [
        ("/a?UTM_Source=x", "/a"),
        ("/a;JSESSIONID=1;v=2?x=%20&gclid=1&y", "/a;v=2?x=%20&y"),
        ("/(S(abcdefghij0123456789abcd))/a", "/a"),
        ("/a?sid=7&x=utm_source=1", "/a?sid=7&x=utm_source=1"),
        ("/a?sid=0123456789abcdef0123", "/a"),
    ],
)
def test_dropping_parameters(target, clean):
    assert drop_parameters(f"http://h{target}", DROPPED_PARAMETERS) == f"http://h{clean}"


def test_a_host_name_has_no_parameters():
    assert drop_parameters("http://;jsessionid=q/", DROPPED_PARAMETERS) == "http://;jsessionid=q/"


URLS = st.builds(
    "{}://{}/{}".format,
    st.sampled_from(["http", "https"]),
    st.sampled_from(["a.test", "a.test:81", "w.a.test", "b.test"]),
    st.text("xy/?", max_size=5),
)


@given(URLS, URLS)
def test_each_scope_holds_the_one_before_and_exclude_beats_all(seed, url):
    def accepts(settings):
        return Scope(settings, Roots([Seed(seed)])).refusal(Offer(url, "page", "link", 1)) is None

    scopes = [Settings(scope=name, avoid_traps=False) for name in ("page", "prefix", "host", "domain", "any")]
    verdicts = list(map(accepts, scopes))
    assert verdicts == sorted(verdicts)
    assert (verdicts[0], verdicts[-1]) == (False, True)
    assert not any(accepts(dataclasses.replace(each, allow=("*",), exclude=("http*",))) for each in scopes)
