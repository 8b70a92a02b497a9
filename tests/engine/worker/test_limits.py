"""Past a limit a URL gets a named outcome, and the crawl goes on."""

import gzip

import pytest

from rorqual.lab import Reply
from rorqual.lab.messages import redirect
from tests.helpers import assert_archive_is_valid, links, outcomes

pytestmark = pytest.mark.on_both_if_asked

BOMB = Reply(gzip.compress(bytes(10**7)) * 100, headers={"Content-Encoding": "gzip"})
SITEMAP = "<urlset>{}<url><loc>/kept</loc></url>{}</urlset>"


@pytest.mark.slow_after_first
@pytest.mark.parametrize(
    ("reply", "options", "outcome", "keeps_links"),
    [
        (links("kept") + "x" * 5000, {"max_response_size": "2kB"}, "too-large", True),
        (BOMB, {}, "too-large", False),
        (links("kept", *range(10)), {"max_links": 5}, "too-many-links", True),
        ("<div>" * 100_000 + links("kept") + "</div>" * 100_000, {}, "too-nested", True),
        ("".join(f"<p><font color=#{n}>text" for n in range(3000)) + links("kept"), {}, "fetched", True),
        ("<select>" + "<option>x" * 20_000 + "</select>" + "<br>" * 20_000 + links("kept"), {}, "fetched", True),
        (Reply(SITEMAP.format("", "<a>" * 100_000), content_type="text/xml"), {}, "too-nested", True),
        (links("kept") + " " * 53_000_000, {}, "too-large-to-read", True),
    ],
    ids=["size", "bomb", "links", "nested", "unclosed", "flat", "nested-xml", "long"],
)
def test_one_page(serve, crawl, reply, options, outcome, keeps_links):
    site = serve({"/": links("big", "next"), "/big": reply}, default="page")
    collection = crawl(site.url, **options)
    found = outcomes(collection)
    assert (found["/big"], found["/next"], "/kept" in found) == (outcome, "fetched", keeps_links)
    assert site.asked.count("/big") == 1
    assert len(list(collection.pages(marks=True))) >= 3
    assert_archive_is_valid()


@pytest.mark.slow
def test_url_length_and_redirects(serve, crawl):
    chain = {f"/r{number}": redirect(f"/r{number + 1}") for number in range(30)}
    site = serve(chain | {"/": links("a" * 9000, "b" * 200_000, "c" * 7000, "r0")}, default="page")
    collection = crawl(site.url)
    assert collection.result.refused == {"url-too-long": 2, "too-many-redirects": 1}
    assert [collection.why(site / path).outcome for path in ("b" * 200_000, "c" * 7000, "r20", "r21")] == [
        *("url-too-long", "fetched", "fetched", "too-many-redirects")
    ]
    assert crawl(max_redirects=40).page(site / "r30").status == 200


@pytest.mark.slow
def test_raising_a_limit_fetches_what_it_cut_short(serve, crawl):
    site = serve({"/": "x" * 3_000_000})
    assert outcomes(crawl(site.url, max_response_size="1MB")) == {"/": "too-large"}
    assert crawl(max_response_size="5MB").body(site.url) == b"x" * 3_000_000
    assert_archive_is_valid()
