import os
import signal
from collections import Counter

import pytest

from rorqual.lab import Reply
from rorqual.lab.catalogue import OFF_LIMITS
from rorqual.lab.messages import redirect
from tests.helpers import links, ok_urls, start, text, wait_until


def submissions(web, path):
    return [hit.target for hit in web.log if hit.target.startswith(f"{path}?") and "page=" not in hit.target]


@pytest.mark.on_both
def test_the_catalogue_is_crawled_whole_once_forms_are_turned_on(lab, crawl):
    web = lab(hosts=0, traps=("catalogue",))
    origin = web.trap_origin("catalogue")
    crawl(web.seeds)
    assert not [hit for hit in web.log if "?" in hit.target]

    crawl(forms=True, max_submissions=5)
    assert len(submissions(web, "/books")) == len(submissions(web, "/papers")) == 5
    crawl(exclude="*/elsewhere")  # A new scope does not renew the budget.
    assert len(submissions(web, "/books")) == 5

    collection = crawl(max_submissions=None)
    assert set(web.pages()) <= ok_urls(collection)
    assert not [hit for hit in web.log if hit.target.startswith(OFF_LIMITS)]
    assert max(Counter(hit.target for hit in web.log).values()) == 1
    assert collection.result.refused == {}
    books = submissions(web, "/books")
    assert len(books) < 50  # Of 210 combinations.
    assert len([target for target in books if "layout=rows" not in target]) == 2
    why = collection.why(origin + books[1], marks=False)
    assert [step.reason for step in why.path] == ["seed", "link", "form"]
    assert why.notes == [f"form: the one on {origin}/catalogue that submits to {origin}/books"]


@pytest.mark.slow
def test_what_was_spent_survives_a_kill_and_forms_can_be_turned_off(lab, crawl):
    web = lab(hosts=0, traps=("catalogue",), latency=0.03)
    with start("crawl", *web.seeds, "--forms", "--max-submissions=16", "--workers=1", "--depth=3") as process:
        try:
            wait_until(lambda: len(submissions(web, "/books")) >= 8)
        finally:
            os.killpg(process.pid, signal.SIGKILL)
    web.spec = type(web.spec)(hosts=0, traps=("catalogue",))
    crawl(forms=False)
    before = len(set(submissions(web, "/books")))
    crawl(forms=True)
    assert before < len(set(submissions(web, "/books"))) == 16


def test_submissions_keep_to_robots_scope_and_each_sites_setting(serve, crawl):
    def form(action):
        return f'<form action="{action}" role=search><select name=cat><option>a<option>b<option>c</select></form>'

    other = serve({"/": form("/find")}, default="page")
    forms = "".join(map(form, ["/shut", "/excluded", "/moving", other / "asked"]))
    routes = {
        "/robots.txt": text("User-agent: *\nDisallow: /shut"),
        "/": forms + links("closed"),
        "/closed": Reply(form("/unfollowed"), headers={"X-Robots-Tag": "nofollow"}),
        **{f"/moving?cat={name}": redirect(f"/moved/?cat={name}") for name in "abc"},
        **{f"/moved/?cat={name}": links(f"/item/{name}") for name in "abc"},
    }
    site = serve(routes, default="page")
    collection = crawl([site.url, other.url], forms=True, exclude="*/excluded*", sites={other.host: {"forms": False}})
    assert other.asked == ["/"]
    assert {target.split("?")[0] for target in site.asked} == {
        *("/", "/closed", "/moving", "/moved/", "/item/a", "/item/b", "/item/c")
    }
    assert [collection.why(site / f"{path}?cat=a").outcome for path in ("shut", "excluded")] == [
        "disallowed",
        "excluded",
    ]
