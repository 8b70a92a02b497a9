"""Every reader of HTML agrees on where a tag, a comment and raw text are."""

import re

import pytest

from rorqual.read.html import tokenizer
from rorqual.read.html.forms import forms_in
from rorqual.read.html.nesting import limit_nesting


def tokens(html):
    found = (token.groupdict().items() for token in re.finditer(tokenizer.TOKEN, html))
    return [{name: text for name, text in token if text} for token in found]


def test_each_kind_of_token():
    assert tokens("""<!doctype html>1 < 2<!-- <a> --><P id="a>b"/></p ><title><b></title></ x><i a='""") == [
        {"declaration": "<!doctype html>"},
        {"comment": "<!-- <a> -->"},
        {"name": "P", "attributes": ' id="a>b"', "close": "/>"},
        {"slash": "/", "name": "p", "close": " >"},
        {"raw": "<title><b>"},
        {"slash": "/", "name": "title", "close": ">"},
        {"declaration": "</ x>"},
        {"name": "i", "attributes": " a='"},
    ]


def test_start_tags_of_one_name():
    page = b"<BASE href=a&amp;b><basefont href=c><!-- <base href=d> --><textarea><base href=e></textarea><base>"
    assert list(tokenizer.start_tags(page, "base")) == [{"href": "a&b"}, {}]


@pytest.mark.parametrize("opening", ["<? <!-- >", "<!x <!-- >", "</ <script >"])
def test_a_bogus_comment_hides_nothing_that_follows_it(opening):
    assert limit_nesting(opening + "<div>" * 20_000).count("<div>") == 512
    assert len(forms_in(opening + "<form><input name=q></form>", "http://a.test/", "UTF-8")) == 1
