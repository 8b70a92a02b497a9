import pytest

from rorqual.read.document import Document
from rorqual.read.html.links import read_html
from rorqual.read.rewrite import rewrite

PLACEHOLDER = "data:image/gif;base64,R0lGOD"
PICTURE = "http://site.test/p.jpg"


def document(html):
    return Document("http://site.test/", html.encode(), "text/html")


@pytest.mark.parametrize(
    "attribute",
    [
        "data-src=p.jpg",
        "data-original=/p.jpg",
        "DATA-LAZY-SRC=p.jpg",
        "data-srcset='p.jpg 2x'",
        "data-lazy-srcset=p.jpg",
    ],
)
def test_a_lazy_picture_is_fetched_and_shown(serve, crawl, attribute):
    html = f"<p>A picture: <img alt=p src='{PLACEHOLDER}' {attribute}></p>"
    assert [link[:2] for link in read_html(document(html)).links] == [(PICTURE, "asset")]
    assert f'="/copy/{PICTURE}' in rewrite(document(html), lambda url, _: f"/copy/{url}").text
    site = serve({"/": html})
    assert f"![p]({site / 'p.jpg'})" in crawl(site.url).page(site.url).markdown


@pytest.mark.parametrize("attribute", ["data-lazy=true", "data-lazy", "data-original='A whale. By the sea'"])
def test_a_flag_or_a_caption_is_no_picture(attribute):
    assert [link.target for link in read_html(document(f"<img src=p.jpg {attribute}>")).links] == [PICTURE]
