import pytest

from rorqual.lab import Reply
from rorqual.lab.messages import redirect
from rorqual.policy.referrer import referer
from tests.helpers import links, warc_records


def test_an_asset_is_asked_for_as_its_page_would(serve, crawl):
    other = serve({"/moved": redirect("/far.png")}, Reply(b"GIF89a", content_type="image/gif"))
    page = f'<link rel=stylesheet href=a.css><img src=photo><img src=big.jpg><img src="{other / "moved"}">'
    sheet = Reply("p { background: url(dot.png) }", content_type="text/css")
    site = serve({"/?key=7": page + links("big.jpg", "next", other / "page"), "/a.css": sheet}, "text")
    start = site / "?key=7"
    crawl(start, outside_links=True)

    def sent(server, target):
        headers = server.request_for(target).headers
        return headers.get("referer"), headers["accept"].partition(",")[0]

    assert sent(site, "/a.css") == (start, "text/css")
    assert sent(site, "/photo") == sent(site, "/big.jpg") == (start, "image/*")
    assert sent(site, "/dot.png") == (site / "a.css", "image/*")
    assert sent(other, "/moved") == sent(other, "/far.png") == (site.url, "image/*")
    assert sent(site, "/next") == sent(other, "/page") == (None, "text/html")
    assert f"\r\nReferer: {start}\r\n".encode() in warc_records(type="request", url=site / "photo")[0].block


def test_a_page_may_withhold_the_referer_from_other_origins(serve, crawl):
    other = serve(default=Reply(b"GIF89a", content_type="image/gif"))
    routes = {
        "/meta": f'<meta name=referrer content=no-referrer><img src="{other / "meta"}">',
        "/header": Reply(f'<img src="{other / "header"}">', headers={"Referrer-Policy": "origin, same-origin"}),
        "/tag": f'<img referrerpolicy=no-referrer src="{other / "tag"}"><img src="{other / "plain"}">',
    }
    site = serve(routes | {"/": links("meta", "header", "tag")})
    collection = crawl(site.url)
    sent = {target: other.request_for(target).headers.get("referer") for target in other.asked}
    assert sent == dict.fromkeys(routes) | {"/plain": site.url}
    assert collection.why(other / "tag").path[-1].reason == "asset"


def test_the_users_own_headers_prevail(serve, crawl):
    site = serve({"/": "<img src=a.png>"})
    crawl(site.url, header=["Referer: http://mine.test/", "Accept: */*"])
    headers = site.request_for("/a.png").headers
    assert (headers["referer"], headers["accept"]) == ("http://mine.test/", "*/*")
    assert warc_records(type="request", url=site / "a.png")[0].block.count(b"Referer") == 1


@pytest.mark.parametrize(
    ("url", "page", "expected"),
    [
        ("http://a.test/x.png", "https://a.test/private", None),
        ("https://a.test/x.png", "http://a.test/private", "http://a.test/"),
        ("http://a.test/x.png", "ftp://a.test/private.html", None),
        ("http://a.test/x.png", "http://a.test/" + "x" * 5000, "http://a.test/"),
    ],
    ids=range(4),
)
def test_a_referer_tells_no_more_than_a_browsers(url, page, expected):
    assert referer(url, page) == expected
