"""What a tab presses, and what it keeps of that. The server's log tells what was pressed."""

import json
import shutil

import pytest

from rorqual.lab import Reply
from rorqual.model.request_spec import RequestSpec
from rorqual.policy.pressing import Clickable, Purpose, may_follow_press, purpose_of
from tests.helpers import links, text

HELPERS = """
const get = url => fetch(url).then(answer => answer.json());
const rows = (words, from) => [0, 1, 2].map(n => `<li>${words} ${from + n}</li>`).join("");
let at = 0;
"""
EXTEND = """const more = async () => {
    const part = await get("/part?from=" + at); at += 3;
    list.insertAdjacentHTML("beforeend", rows("Row", part.from));
    button.hidden = at >= 9;
}; button.onclick = more; more()"""
TURN = """const turn = () => { %s; at += 3; button.disabled = at >= 9; count.textContent = at + " of 9" };
    list.innerHTML = rows("Row", 0); button.onclick = turn; turn()"""
NUMBERED = "const go = number => list.innerHTML = rows('Row', 3 * (at = number) - 3); go(1);"
ACTING = [
    "<button aria-expanded=false>Follow</button>",
    "<button>Delete</button>",
    "<button>Add more to cart</button>",
    "<button>Subscribe for more</button>",
    "<button data-confirm=Sure>Load more</button>",
    "<button role=tab>Log out</button>",
    "<button aria-pressed=false>Show favourites</button>",
    "<div role=dialog><button>More options</button></div>",
    "<form action=/sent><input name=q value=1><button>Show results</button><button type=button>Next</button></form>",
    "<div><ul><li>a<li>b<li>c</ul><button>Bestellen</button></div>",
]


def page(markup, code):
    return f"<!doctype html><main>{markup}</main><script>{HELPERS}{code}</script>"


PAGES = {
    "/more": page("<ul id=list></ul><button id=button>Mehr laden</button>", EXTEND),
    "/unstated": page("<ul id=list></ul><p><button id=button>Keep them coming</button></p>", EXTEND),
    "/span": page("<ul id=list></ul><p>Or: <span id=button style=cursor:pointer>show more</span></p>", EXTEND),
    "/replaced": page(
        "<ul id=list></ul><p id=count></p><button id=button>Next</button>", TURN % "list.innerHTML = rows('Row', at)"
    ),
    "/reused": page(
        "<ul id=list></ul><p id=count></p><button id=button aria-label='Go to next page'>→</button>",
        TURN % "[...list.children].forEach((row, n) => row.firstChild.data = `Row ${at + n}`)",
    ),
    "/numbers": page(
        "<ul id=list></ul><div><button>1</button><button>2</button><button>3</button></div>",
        NUMBERED + "for (const each of document.querySelectorAll('button')) each.onclick = () => go(+each.textContent)",
    ),
    "/pager": page(
        "<ul id=list></ul><ul class=pagination>"
        + "".join(f"<li><button>{label}</button>" for label in ("1", "2", "3", "Next", "Last"))
        + "</ul>",
        NUMBERED
        + "onclick = ({target: {textContent: label}}) => go(Math.min(3, +label || (label == 'Next' ? at + 1 : 3)))",
    ),
    "/tabs": page(
        "<button role=tab>Alpha</button><button role=tab>Beta</button><button role=tab>Gamma</button><div id=panel></div>",
        """panel.innerHTML = "<p>About Alpha</p>";
        for (const tab of document.querySelectorAll("button")) tab.onmousedown = () =>
            panel.innerHTML = `<p>About ${tab.textContent}</p>`""",
    ),
    "/panel": page(
        "<h1>Top</h1><button role=tab>Alpha</button><button role=tab>Beta</button><p id=panel></p><p>End</p>",
        "panel.innerText = 'About Alpha'; onclick = event => panel.innerText = 'About ' + event.target.textContent",
    ),
    "/folds": page(
        "<div><button aria-expanded=false>How do I delete my account?</button><p hidden></p></div>"
        "<div><button aria-expanded=false>Tides</button><p hidden></p></div>"
        "<details id=fold><summary>Winds</summary></details>",
        """for (const [n, each] of document.querySelectorAll("button").entries()) each.onclick = () => {
            document.querySelectorAll("p").forEach(other => other.hidden = true);
            Object.assign(each.nextSibling, {hidden: false, textContent: "Answer " + n});
        };
        fold.ontoggle = () => fold.append("Answer 2")""",
    ),
    "/story": page(
        "<p id=out></p><button id=button>Next</button>",
        """const draw = () => out.textContent = location.search ? "The second chapter" : "The first chapter";
        button.onclick = () => { history.pushState(0, "", "?chapter=2"); draw() }; onpopstate = draw; draw()""",
    ),
    "/acting": page(
        "".join(f"<section><h2>Part</h2>{each}</section>" for each in ACTING),
        """for (const [n, each] of document.querySelectorAll("button").entries())
            each.onclick = () => { document.title = "Pressed " + n; fetch("/pressed/" + n) }""",
    ),
    "/sly": page(
        "<button id=one>Show more</button><button id=two>See all</button><form id=form action=/sent></form>"
        "<div><ul><li>a<li>b<li>c</ul><button id=three>Zap</button></div><button id=four aria-expanded=false>Zing</button>",
        """fetch("/posts/12/delete");
        one.onclick = () => { fetch("/cart/add?id=3"); fetch("/items", {method: "POST", body: "{}"}); form.submit() };
        two.onclick = () => confirm("Sure?") && fetch("/confirmed");
        three.onclick = four.onclick = () => { fetch("/zap"); location = "/zapped" }""",
    ),
    "/endless": page(
        "<ul id=list></ul><button id=button>More</button>",
        "button.onclick = () => list.insertAdjacentHTML('beforeend', `<li>Row ${at++}`)",
    ),
}


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium on the PATH")
def test_what_reveals_is_pressed_and_kept_and_what_acts_is_not(serve, crawl, subtests):
    parts = {f"/part?from={at}": Reply(json.dumps({"from": at}), content_type="application/json") for at in (0, 3, 6)}
    site = serve({"/": links(*PAGES), **PAGES, **parts, "/story?chapter=2": PAGES["/story"], "/zap": text("")})
    collection = crawl(site.url, max_presses=6)

    def shown(path, selector):
        return [each.text for each in collection.page(site.origin + path).css(selector)]

    for path in ("/more", "/unstated", "/span", "/replaced", "/reused", "/numbers", "/pager"):
        with subtests.test(path):
            assert shown(path, "#list li") == [f"Row {n}" for n in range(9)]
    with subtests.test("a counter is not kept"):
        assert shown("/reused", "p") == ["9 of 9"]
    with subtests.test("tabs"):
        assert shown("/tabs", "p") == ["About Alpha", "About Beta", "About Gamma"]
        assert shown("/panel", "h1, p") == ["Top", "About Alpha", "About Beta", "End"]
    with subtests.test("an accordion that opens one fold at a time"):
        assert all(f"Answer {n}" in collection.page(site / "folds").content.text for n in range(3))
    with subtests.test("a press that leads to another page"):
        assert shown("/story", "p") == ["The first chapter"]
        assert shown("/story?chapter=2", "p") == ["The second chapter"]
    with subtests.test("nothing acts"):
        assert collection.page(site / "acting").title is None
        assert set(site.asked) == {"/", *PAGES, *parts, "/story?chapter=2"}
    with subtests.test("the limit"):
        assert len(shown("/endless", "li")) == 6
        assert "--max-presses" in collection.page(site / "endless").detail


@pytest.mark.parametrize(
    ("label", "attributes", "purpose"),
    [
        ("Load more", {}, Purpose.MORE),
        ("Show 20 more results", {}, Purpose.MORE),
        ("Older posts", {}, Purpose.MORE),
        ("Voir plus", {}, Purpose.MORE),
        ("加载更多", {}, Purpose.MORE),
        ("", {"class": "btn loadMore"}, Purpose.MORE),
        ("Next page", {}, Purpose.NEXT),
        (">", {}, Purpose.NEXT),
        ("Reviews", {"data-bs-toggle": "tab"}, Purpose.TAB),
        ("Shipping", {"class": "accordion"}, Purpose.FOLD),
        ("DELETE /bookings/{id} Cancel a booking", {"aria-expanded": "false"}, Purpose.DOUBTFUL),
        ("Archive", {"aria-expanded": "false"}, Purpose.DOUBTFUL),
        ("Cancel subscription", {"aria-expanded": "false"}, None),
        ("Kirjaudu ulos", {"role": "tab"}, None),
        ("Polish", {"class": "accordion-action"}, None),
        ("Get more credits", {}, None),
        ("Купить ещё", {}, None),
        ("Hoard more", {}, None),
        ("Shipping", {"aria-expanded": "true"}, None),
        ("Delete account", {"aria-expanded": "false"}, None),
        ("Buy more", {}, None),
        ("Next: pay", {}, None),
        ("Load more", {"hx-post": "/more"}, None),
        ("More", {"aria-haspopup": "menu", "aria-expanded": "false"}, None),
        ("More", {"class": "delete-button"}, None),
        ("Accept all", {}, None),
        ("Reserve", {}, None),
        ("Frobnicate", {}, None),
    ],
)
def test_a_controls_purpose_is_told_by_its_label_and_markup(label, attributes, purpose):
    assert purpose_of(Clickable(label, attributes)) == purpose


@pytest.mark.parametrize(
    ("target", "may_leave"),
    [
        ("/api?op=list&page=2", True),
        ("/api?op=list&after=Yz9x", True),
        ("/api?op=wipe&page=1", False),
        ("/api/subscribe?op=list", False),
        ("/other?op=list&page=2", False),
    ],
)
def test_a_button_that_does_not_say_what_it_does_gets_only_more_of_the_same(target, may_leave):
    earlier = [RequestSpec("http://shop.test/api?op=list&page=1")]
    assert may_follow_press(RequestSpec(f"http://shop.test{target}"), earlier) == may_leave
