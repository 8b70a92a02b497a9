"""The compiled kernel finds the links that Python does."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import real_pages
from rorqual.read import kernel
from tests.helpers import cli
from tests.read.kernel_checks import BASES, check_markup, check_page, check_reference, check_style

pytestmark = pytest.mark.skipif(not kernel.is_in_use, reason="needs an install that was made with a C compiler")


def soup(pieces, size, *more):
    return st.lists(st.sampled_from([*pieces.split(), *more]), max_size=size).map("".join)


URLS = soup(
    "http:// https:// HTTP: // / / . .. ../ ./ %2e %2E a b.c B 0x7f 1 : :80 @ - _ ~ xn-- ? & = ; ' ^ | { [ \\ é # #/ #! "
    "site.test a-name_of_over_16_bytes mailto:? 127.0.0.1:8443 utm_x=1 ;jsessionid=2 (S(aaaaaaaaaaaaaaaaaa)) /cdn-cgi/l/email-protection data:i mailto:",
    8,
    *" \n\0",
)
STYLES = soup(
    r"""url( URL( u\72l( url(x) url('y') image-set( -webkit-image-set( @import @namespace @\69mport ) ( " ' \ /* */ ; { }
    a - # @ é &amp; &#38; data:i \41 \123456 , : b.png""",
    14,
    *" \n\r\f\t\0",
    "\r\n",
)
VALUES = st.one_of(
    URLS,
    STYLES,
    soup(
        "&amp; &#38; &#038; &copy &copy= &utm_ &# &#x41 & a b.png , 2x ( ) # #/ post confirm( canonical stylesheet NoFollow "
        "preconnect sitemap robots description Keywords referrer OG:image twitter:image og:image og:title refresh 0;url=r image importmap module no-referrer",
        5,
        *" \v",
    ),
)
ATTRIBUTE_NAMES = (
    "href href HREF src src srcset rel hreflang type name property content style onclick data-onclick xlink:href "
    "background poster data srcdoc imagesrcset referrerpolicy charset http-equiv lang class class data-src data-srcset "
    "data-lazy-src data-lazy-srcset data-original data-original-set data-method data-confirm hx-post bac\u212aground "
    "data-lazy data-lazy-type data-echo"
)
NAMES = st.sampled_from(ATTRIBUTE_NAMES.split())
ATTRIBUTES = st.builds(
    lambda name, form, value: form.format(name, value),
    NAMES,
    st.sampled_from([' {}="{}"'] * 4 + [" {} = '{}'", "/{}={}", " {}"]),
    VALUES,
)
ELEMENTS = "a a A area img img source link script meta style title html base svg use div td iframe video input object"
TAGS = st.builds("<{}{}>".format, st.sampled_from(ELEMENTS.split()), st.lists(ATTRIBUTES, max_size=4).map("".join))
METAS = st.builds(
    '<meta {}="{}" content="{}">'.format,
    st.sampled_from(["name", "property"]),
    soup("description Keywords robots referrer og:image twitter:image :url", 2, " "),
    VALUES,
)
SHEETS = st.builds(str.format, st.sampled_from(["<style>{}</style>", '<a href=z style="{}">']), STYLES)
MARKUP = soup(
    """< > </ <! <? <!-- --> --!> - = " ' / <script> <script/> </script> </SCRIPT/ </style> </title> </iframe> <textarea>
    </textarea> <plaintext> <noscript> </noscript> </svg> import from ( "./m.js" '/n.js' `http://o/` /* // {"imports":{"a":"/b"}} <a/href=z>
    ? Delete</a>""",
    6,
    " ",
    '<a href="/do?id=1">',
)


@settings(max_examples=1500)
@given(st.lists(st.one_of(TAGS, TAGS, TAGS, METAS, SHEETS, MARKUP, STYLES), max_size=6).map("".join))
def test_any_page(html):
    check_page(html.encode())


NESTING = soup(
    """<a> </A> <form> </form> <svg> <svg/> </svg> <math/> <template> </template> <object> <p> </p> <li> <div> <DIV/> </div>
    <br> </br> </body> </title> <x/a=b/> </x> <é> <aÉ> </aé> <b/id=1> <b/ID='1'/> <i/itemtype=x> <a/name=n/href=#n>""",
    6,
    "\n",
    f"<{'n' * 41}>",
    f"<p id=a {'n' * 41}>",
    '<script type="application/ld+json">{',
)


@settings(max_examples=600)
@given(st.lists(st.one_of(NESTING, NESTING, TAGS, MARKUP), max_size=6).map("".join))
def test_any_nesting(html):
    check_markup(html)


@pytest.mark.parametrize("depth", [510, 511, 512, 513])
def test_nesting_about_as_deep_as_the_kernel_goes(depth):
    assert len(check_markup("<b>" * depth + "</b></i>")) == depth


@settings(max_examples=1000)
@given(STYLES)
def test_any_style_sheet(text):
    check_style(text)


@settings(max_examples=1500)
@given(URLS, st.sampled_from(BASES))
def test_any_reference(text, base):
    check_reference(text, base)


@pytest.mark.every_python
@pytest.mark.parametrize(
    "unit", [b"<!-- - ", b"<script><!--<script>-", b"<p a b ", b"<a href=x>\0", b"<a href=\xff>", b"<style>url(((("]
)
def test_a_page_that_strains_them(unit):
    page = b"<a href=first>" + unit * (100_000 // len(unit)) + b'--></script></script></style><a href="last">'
    assert check_page(page).links[0].target.endswith("/first")


@pytest.mark.slow
@pytest.mark.skipif(not real_pages.FOLDER.is_dir(), reason="needs ../shared/real-pages")
def test_real_pages():
    pages = itertools.islice(real_pages.real_pages(), 0, None, 4)
    links = 0
    faults = 0
    for page in pages:
        links += len(check_page(page["html"].encode(), "https://site.test/a/").links)
        faults += len(check_markup(page["html"]))
    assert links > 20_000 and faults > 100


def test_the_version_says_which_runs():
    assert "compiled kernel" in cli("--version").stdout
    assert "pure Python" in cli("--version", env={"RORQUAL_PURE_PYTHON": "1"}).stdout
