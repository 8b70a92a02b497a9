"""Forms are submitted as Chromium submits them, and take a user's values as a user would set them."""

import re
from urllib.parse import parse_qsl

import pytest

from rorqual import UsageError
from rorqual.read.document import Document
from rorqual.read.html.submission import fill_form
from rorqual.read.html.tree import Tree
from tests.support.browser import chromium

PAGE = "http://localhost:9/shop/page?old=1"
TEXTS = """<input name='a "b"&#10;' value='é ~*+&amp;=€ж'><textarea name=t>\n\none\rtwo\r\n <b></textarea>
    <input type=file name=f><input type=hidden name=_charset_><input type=hidden name=h value='x&#10;y'>"""
# The form to submit has the id `f`.
FORMS = [
    "<form id=f></form>",
    "<base href=/other/><form id=f method=POST><input name=a></form>",
    "<base href=/other/><form id=f action='find?dropped=1#top'><input name=a value='x y'><button>Go</button></form>",
    "<form id=f action='http://127.0.0.1:9/é?é' method=post><input type=submit name=go><input type=submit name=no>",
    "<form id=f method=put><button type=button name=a></button><button type=odd name=b value=1></button></form>",
    "<form id=f action=/a><button formaction=/b formmethod=post formenctype=multipart/form-data name=b value=1>",
    "<form id=f><input type=image name=map><input name=a></form>",
    "<form id=f><input type=image><input type=reset name=r></form>",
    "<meta name=referrer content=origin><form id=f method=post></form>",
    "<meta name=referrer content=no-referrer><form id=f method=post></form>",
    "<meta name=referrer content=same-origin><form id=f method=post></form>",
    "<meta name=referrer content=same-origin><form id=f method=post action=//127.0.0.1:9></form>",
    *(
        f"<form id=f method=post enctype={enctype} {charset}>{TEXTS}</form>"
        for enctype in ("odd", "multipart/form-data", "TEXT/plain")
        for charset in ("", "accept-charset='odd,utf-8'")
    ),
    f"<form id=f accept-charset=odd>{TEXTS}</form>",
    "<form id=f accept-charset=shift_jis><input name=a value='&#26085;&#26412;'></form>",
    """<form id=f><input type=checkbox name=c checked><input type=checkbox name=c value=2><input name=between>
    <input type=checkbox name=c value='' checked><input type=radio name=r value=1 checked>
    <input type=radio name=r value=2 checked><input type=radio name=s checked><input type=radio name=s checked disabled>""",
    """<form id=f><select name=a><option disabled>0<option> x \n y&nbsp;</select><select name=empty></select>
    <select name=b multiple><option selected>1<option>2<optgroup disabled><option selected>3</optgroup>
    <option selected value=''>4</select><select name=c size=3><option>1</select>
    <select name=d><option selected>1<option selected>2</select><select name=e><option selected disabled>1<option>2""",
    """<form id=f><input name=a disabled><fieldset disabled><legend><input name=b></legend><legend><input name=c>
    </legend><fieldset><legend><input name=d></legend></fieldset></fieldset><input name=e readonly>
    <template><input name=g></template><!-- <input name=h> --><output name=o>1</output><input value=nameless>""",
    "<input name=a form=f><form id=f><input name=b form=g><input name=c form=''></form><form id=g><input name=d form=f>",
    """<table><form><tr><td><input name=a></td></tr></form><form id=f method=post><input type=hidden name=token value=1>
    <tr><td><textarea name=b></textarea></td></tr><input name=moved></form><tr><td><input name=after></table>""",
    "<div><form id=f><input name=a></div><input name=b><form><input name=c></form><input name=d>",
    "<form id=f><div></form><input name=inside></div><input name=outside>",
    """<form id=f><input name=a value=' x&#10;y '><input type=email name=b value=' a@b.c '><input type=number name=c value=x>
    <input type=range name=d><input type=range name=e min=1 max=2 step=.1 value=7><input type=range name=g max=5>
    <input type=color name=h><input type=color name=i value=#FFAA00><input type=date name=j value=1/2/2020>
    <input type=date name=k value=2020-02-01><p dir=rtl><input name=l dirname=l.dir>""",
]


def submitted(markup, fields=None, selector="form", url=PAGE):
    tree = Tree(Document(url, markup.encode("cp1252", "xmlcharrefreplace"), "text/html", "windows-1252"))
    return fill_form(tree.root.css_first(selector), tree, url, fields or {})


def comparable(method, url, headers, body):
    told = [re.sub("----.*", "", headers.get(name, "")) for name in ("content-type", "origin", "referer")]
    return method, url, told, re.sub(rb"----\w+FormBoundary\w*", b"", body)


@pytest.mark.slow
def test_a_form_is_sent_as_chromium_sends_it():
    submit = """() => {
        const form = document.getElementById("f");
        form.noValidate = true;
        form.requestSubmit([...form.querySelectorAll("button, input")].find(e => /submit|image/.test(e.type)));
    }"""
    with chromium() as browser:
        tab = browser.new_page()
        shown = []
        kind = "text/html; charset=windows-1252"
        tab.route("**", lambda route: route.fulfill(body=shown.pop() if shown else "", content_type=kind))
        for markup in FORMS:
            shown.append(markup.encode("cp1252", "xmlcharrefreplace"))
            tab.goto(PAGE)
            with tab.expect_navigation() as navigation:
                tab.evaluate(submit)
            sent = navigation.value.request
            spec = submitted(markup, selector="#f")
            ours = comparable(spec.method, spec.url, {name.lower(): value for name, value in spec.headers}, spec.body)
            assert ours == comparable(sent.method, sent.url, sent.headers, sent.post_data_buffer or b""), markup


ORDER = """<form method=post><input type=hidden name=token value=t><input name=q value=old>
    <input type=hidden name=gift value=0><input type=checkbox name=gift value=1>
    <label><input type=checkbox name=extra value=a checked> Ice</label><input type=checkbox name=extra value=b>
    <input type=radio name=size value=s checked><input type=radio name=size value=l id=l><label for=l>Large</label>
    <select name=land><option value=fr>France<option value=de>Germany<option value=France>Other</select>
    <input name=off disabled><input name=line value=1><input name=line value=2>
    <button name=do value=save>Save</button><button name=do value=drop formaction=/drop>Delete</button>
    <input type=submit name=preview value=Look><input type=image name=map></form>"""
UNTOUCHED = "token=t&q=old&gift=0&extra=a&size=s&land=fr&line=1&line=2&do=save"


@pytest.mark.parametrize(
    ("fields", "old", "new"),
    [
        ({"q": -1.5}, "q=old", "q=-1.5"),
        ({"q": None}, "q=old&", ""),
        ({"gift": True}, "gift=0", "gift=0&gift=1"),
        ({"gift": False}, "", ""),
        ({"extra": False}, "extra=a&", ""),
        ({"extra": ["b", "Ice"]}, "extra=a", "extra=a&extra=b"),
        ({"size": "Large"}, "size=s", "size=l"),
        ({"land": "Germany"}, "land=fr", "land=de"),
        ({"land": "France"}, "land=fr", "land=France"),
        ({"land": "added by a script"}, "land=fr", "land=added+by+a+script"),
        ({"off": "on"}, "land=fr", "land=fr&off=on"),
        ({"line": [7, 8, 9]}, "line=1&line=2", "line=7&line=8&line=9"),
        ({"new": ["a", True]}, "do=save", "do=save&new=a&new=true"),
        ({"do": "Delete"}, "do=save", "do=drop"),
        ({"do": "other"}, "do=save", "do=other"),
        ({"do": None}, "&do=save", ""),
        ({"preview": True}, "do=save", "preview=Look"),
        ({"preview": False}, "", ""),
        ({"map": True}, "do=save", "map.x=0&map.y=0"),
        ({"map.y": 4}, "do=save", "map.x=0&map.y=4"),
    ],
)
def test_a_value_changes_its_own_field_and_no_other(fields, old, new):
    assert submitted(ORDER, fields).body.decode() == UNTOUCHED.replace(old, new)


def test_the_pressed_button_says_where_the_form_goes():
    assert submitted(ORDER, {"do": "drop"}).url == "http://localhost:9/drop"
    assert submitted(ORDER, selector="[value=drop]") == submitted(ORDER, {"do": "drop"})


def test_no_other_button_is_pressed_for_a_disabled_one():
    assert submitted("<form method=post><button name=save disabled></button><button name=delete>").body == b""


@pytest.mark.parametrize("selector", ["body", "table", "td", "input"])
def test_an_element_stands_for_its_form(selector):
    assert submitted("<table><form method=post><tr><td><input name=a value=1>", selector=selector).body == b"a=1"


def test_passwords_are_named_as_secrets():
    spec = submitted("<form method=post><input name=u><input type=password name=p>", {"u": "ann", "p": "s&cret"})
    assert spec.secrets == ("s&cret",)
    assert parse_qsl(spec.body.decode()) == [("u", "ann"), ("p", "s&cret")]


def test_an_insecure_action_is_not_told_of_a_secure_page():
    headers = dict(submitted("<form method=post action=http://a.test/>", url="https://a.test/private").headers)
    assert headers == {"Content-Type": "application/x-www-form-urlencoded", "Origin": "null"}


def test_a_multipart_body_is_the_same_each_time_and_no_value_can_end_it():
    form = "<form method=post enctype=multipart/form-data><input name=a>"
    first = submitted(form)
    assert first == submitted(form)
    nested = submitted(form, {"a": first.body.decode()})
    assert nested.body.count(dict(nested.headers)["Content-Type"].partition("=")[2].encode()) == 2


@pytest.mark.parametrize(
    ("markup", "selector", "fields", "message"),
    [
        ("<form action='javascript:go()'>", "form", {}, "not an http or https URL"),
        ("<form action='ftp://a.test/'>", "form", {}, "not an http or https URL"),
        ("<form method=dialog>", "form", {}, "closes a dialog"),
        ("<p></p><form></form>", "p", {}, "is not a form"),
        ("<form></form><form></form>", "body", {}, "holds 2 forms"),
        ("<form>", "form", {"a": {"b": 1}}, "cannot take a dict"),
        ("<form>", "form", ["a"], "must be a dictionary"),
        ("<form><input type=file name=a>", "form", {"a": "x.png"}, "takes a file"),
        (ORDER, "form", {"size": True}, "not a checkbox"),
    ],
)
def test_what_cannot_be_sent_is_refused(markup, selector, fields, message):
    with pytest.raises(UsageError, match=message):
        submitted(markup, fields, selector)
