import pytest

from rorqual.model.http import Head
from rorqual.read.document import Document
from rorqual.read.response import read_response

pytestmark = [pytest.mark.every_python, pytest.mark.lowest_versions]

BASE = "http://site.test/a/b/page"


def read(body, content_type="text/html", *headers, url=BASE, status=200):
    lines = [f"HTTP/1.1 {status} X", *([f"Content-Type: {content_type}"] if content_type else []), *headers, "", ""]
    head = Head("\r\n".join(lines).encode("latin-1"))
    return read_response(head, Document(url, body.encode() if isinstance(body, str) else body, *head.media_type()))


def found(*arguments, **options):
    reading = read(*arguments, **options)
    return [
        " ".join(link[:3]).strip().replace("http://site.test/a/b/", "").replace("http://site.test", "")
        for link in reading.links
    ]


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ('<a href="x#top">a</a><A HREF=x>b</A><a href="#top"></a><a href=""></a><a name=x>', ["x link"]),
        ("<a rel='NoFollow  ugc' href=' \n x\ty '>", ["xy link nofollow ugc"]),
        ('<a href="mailto:a@b"><a href="javascript:go()"><a href="tel:1"><a href="http://[">', []),
        ('<a href="?a=1&copy=2&amp;b=3&#38;c&lt">', ["page?a=1&copy=2&b=3&c%3C link"]),
        (
            '<a href="http://ann:word@other.test/"><a href="//OTHER.test:80\\x">',
            ["http://other.test/ link", "http://other.test/x link"],
        ),
        ("<map><area href=m></map><iframe src=i></iframe><frameset><frame src=f>", ["m link", "i link", "f link"]),
        ("<iframe srcdoc='<a href=inner>'><a href=fallback></iframe>", ["inner link"]),
        (
            "<link rel=stylesheet href=s><link rel='shortcut icon' href=i>",
            ["s asset stylesheet", "i asset shortcut icon"],
        ),
        ("<link rel=next href=n><link rel=preconnect href=//cdn.test>", ["n link next"]),
        ("<link rel=preload imagesrcset='p 1x, q 2x'>", ["p asset", "q asset"]),
        (
            "<picture><source srcset='w 1x'><img src=i></picture><input type=IMAGE src=b>",
            ["w asset", "i asset", "b asset"],
        ),
        ("<video src=v poster=p><source src=s><track src=t></video>", ["v asset", "p asset", "s asset", "t asset"]),
        ("<audio src=a></audio><embed src=e><object data=o></object>", ["a asset", "e asset", "o asset"]),
        (
            "<svg><a xlink:href=a><image href=i /><use xlink:href='u#x'/><use href=#y /></svg>",
            ["a link", "i asset", "u asset"],
        ),
        ("<body BACKGROUND=b><p style='color:red;background:URL(&quot;p&quot;)'>", ["b asset", "p asset"]),
        ("<style>@import 'i'; /* url(no) */ a{b:url( c )}</style>", ["i asset stylesheet", "c asset"]),
        (
            "<meta http-equiv=REFRESH content=\"0; URL='r' x\"><meta http-equiv=refresh content=5>",
            ["r redirect refresh"],
        ),
        ("<meta http-equiv=refresh content='1,r'>", ["r redirect refresh"]),
        ("<NoScript><meta http-equiv=refresh content='0;url=/no#js'></noscript>", ["/no link noscript"]),
        ("<noscript>x</noscript><meta http-equiv=refresh content='0;url=r'>", ["r redirect refresh"]),
        ("<!-- <noscript> --><meta http-equiv=refresh content='0;url=r'>", ["r redirect refresh"]),
        (
            "<meta http-equiv=refresh content=0,r><noscript><meta http-equiv=refresh content=1,r></noscript>",
            ["r redirect refresh"],
        ),
        ('<a href="/cdn-cgi/l/email-protection#6f0e2f"><a href=/cdn-cgi/l/email-protection data-cfemail=6f>', []),
        ("<noscript><a href=n></a></noscript><script src=s>'<a href=no>'</script>", ["n link", "s asset"]),
        ("<!-- <a href=no> --><textarea><a href=no></textarea><p title='<a href=no>'><a href=yes>", ["yes link"]),
        ("<script><!-- <script></script> <a href=no> --></script><a href=yes>", ["yes link"]),
        ('<a href=before><base href="/lib/"><base href="/no/"><a href="x">', ["/lib/before link", "/lib/x link"]),
        ('<base href="other.html"><a href="?p=2">', ["other.html?p=2 link"]),
        (
            '<img srcset="/i/w_40,h_30/p.jpg 1x,/i/w_80,h_60/p.jpg 2x">',
            ["/i/w_40,h_30/p.jpg asset", "/i/w_80,h_60/p.jpg asset"],
        ),
        ('<img srcset="/s.png, /l.png 2x">', ["/s.png asset", "/l.png asset"]),
        ('<img srcset="data:image/gif;base64,R0lGOD 1x, /z.png 2x">', ["/z.png asset"]),
    ],
)
def test_html(html, expected):
    assert found(html) == expected


def test_links_that_depend_on_the_page_are_not_shared_within_a_folder():
    for name in ("one", "two"):
        assert found('<a href="?p=1"><a href="http:?q"><a href=x>', url=f"http://site.test/a/b/{name}") == [
            *(f"{name}?p=1 link", f"{name}?q link", "x link")
        ]


@pytest.mark.parametrize(
    ("css", "expected"),
    [
        ("a{b:url(x),url('y z'),URL( \"q)\" )}", "x y%20z q)"),
        (r"a{b:url(a\)b);c:u\72l(\41 )}", "a)b A"),
        ("@namespace svg url(http://no.test/); a{content:'url(no)'; b:my-url(no); c:url(#part); d:url(n o)}", ""),
        ("a{b:image-set('x' 1x type('image/png'), url(y) 2x)} @font-face{src:url(f) format('woff')}", "x y f"),
        ("@import url(i) screen; a{b:url(data:image/png;base64,AA==)} /* url(no)", "i"),
    ],
)
def test_css(css, expected):
    assert [link.split()[0] for link in found(css, "text/css")] == expected.split()


def test_headers():
    headers = [
        'Link: <n,1>; title="a,<b>"; rel="next", </s>; rel=stylesheet',
        "Link: <c>;REL=canonical",
        "Refresh: 3;url=r",
    ]
    assert found("", "application/pdf", *headers) == [
        "r redirect refresh",
        "n,1 link next",
        "/s asset stylesheet",
        "c link canonical",
    ]
    assert read("", "application/pdf", *headers).canonical == "http://site.test/a/b/c"


def test_svg():
    svg = '<svg xmlns:xlink="http://www.w3.org/1999/xlink"><style>a{b:url(c)}</style><a xlink:href="a"><image href="i"/></a></svg>'
    assert found(svg, "image/svg+xml") == ["c asset", "i asset", "a link"]


@pytest.mark.parametrize(
    ("content_type", "is_read"),
    [
        (None, True),
        ("TEXT/HTML ; x=y", True),
        ("text/plain, text/html", True),
        ("garbage", True),
        ("text/plain", False),
    ],
)
def test_html_is_recognised_as_a_browser_would(content_type, is_read):
    assert bool(found("<!DOCTYPE html><a href=x>", content_type)) == is_read


def test_error_pages_and_redirects_have_no_links_of_their_own():
    assert found("<a href=x>", status=404) == []
    assert found("<a href=x>", "text/html", "Location: y", status=301) == ["y redirect"]


def test_facts():
    reading = read(
        '<html LANG="de-AT"><title> Fish\n &amp; <b>chips </title><meta name=Description content="a &lt; b">'
        '<meta content="x, y" name=keywords><link rel=canonical href="/c#f"><title>Second</title>'
    )
    assert reading[1:6] == ("Fish & <b>chips", "a < b", "x, y", "de-AT", "http://site.test/c")
    assert read("<svg><title>Icon</title></svg>", "text/html", "Content-Language: fr, en")[1:5] == (
        None,
        None,
        None,
        "fr",
    )


@pytest.mark.parametrize(
    ("body", "content_type", "encoding", "title", "link"),
    [
        (
            b'\xef\xbb\xbf<title>\xc3\xa5r</title><a href="/\xc3\xa5r">',
            "text/html; charset=iso-8859-2",
            "UTF-8",
            "år",
            "/%C3%A5r",
        ),
        (
            b"<meta charset=utf-8><title>\xb1</title><a href=/\xb1?\xb1>",
            'text/html; charset="L2"',
            "ISO-8859-2",
            "ą",
            "/%C4%85?%B1",
        ),
        (
            b"<title>\x80</title><a href='/?&#x4e2d;'>",
            "text/html; charset=nonsense",
            "windows-1252",
            "€",
            "/?%26%2320013%3B",
        ),
        (b"<title>\xc3\xa5</title><a href=/>", "text/html", "UTF-8", "å", "/"),
        ("<title>å</title><a href=/?å>".encode("utf-16"), "text/html", "UTF-16LE", "å", "/?%C3%A5"),
        (
            b"<title>\x87\x40</title><a href=/>" + b" " * 3000 + b"<meta charset=sjis>",
            "text/html",
            "Shift_JIS",
            "①",
            "/",
        ),
        (
            b"<?xml version='1.0' encoding='koi8-r'?><title>\xc1</title><a href=/ />",
            "application/xhtml+xml",
            "KOI8-R",
            "\u0430",
            "/",
        ),
    ],
)
def test_encodings(body, content_type, encoding, title, link):
    reading = read(body, content_type)
    assert (reading.encoding, reading.title, found(body, content_type)) == (encoding, title, [f"{link} link"])
