import socket
import urllib.request

import pytest

from rorqual.lab import Hit, conduct_of


def test_the_seed_number_decides_the_content(lab):
    def first_page(seed):
        web = lab(seed=seed, hosts=1)
        with urllib.request.urlopen(web.seeds[0]) as response:
            return response.read()

    assert first_page(1) == first_page(1) != first_page(2)


def test_the_scoring_catches_a_rude_crawler(lab, crawl):
    web = lab(hosts=1, pages=20, latency=0.05, crawl_delay=1)
    crawl(web.seeds, ignore_robots=True, host_connections=4)
    assert web.disallowed_hits()
    assert conduct_of(web.log).overlaps > 0


def test_gaps_are_measured_within_each_host():
    hits = [Hit(host, "/", start, end, 200, None, 1) for host, start, end in [("a", 0, 1), ("b", 0.5, 1), ("a", 3, 4)]]
    assert conduct_of(hits) == (3, 0, 2)


def test_tests_cannot_leave_loopback(crawl):
    with pytest.raises(RuntimeError, match="tried to reach"):
        socket.getaddrinfo("name.invalid", 80)
    assert "forbids look-ups" in crawl("name.invalid").why("name.invalid").detail
