"""A crawl changes nothing on the site."""

import pytest

from rorqual.lab import Reply

DOCUMENTS = [f"/files/{number}" for number in range(20)]
ABOUT = "/blog/how-to-delete-a-branch"


def test_a_logged_in_crawl_gets_every_document_and_follows_no_link_that_acts(serve, crawl):
    def page(path):
        return (
            f'<h1>{path}</h1><a href="/logout">Leave</a><a href="{path}/x" data-method="delete">Bin</a>'
            f'<a href="{path}?action=delete&token=f00">Bin</a><a href="/leave">Leave</a>'
        )

    home = "".join(f'<a data-method=delete href="{path}">Bin</a><a href="{path}">Read</a>' for path in DOCUMENTS)
    pages = {"/": f'{home}<a href="{ABOUT}">Help</a>', ABOUT: "About", **{path: page(path) for path in DOCUMENTS}}
    site = serve(pages | {"/leave": Reply(status=302, headers={"Location": "/account/sign-out"})})
    collection = crawl(site.url, auth="ann:word")
    assert set(site.asked) == {*pages, "/leave"}
    assert len(site.asked) == len(pages) + 3  # After the redirect, two pages show that the login still works.
    assert collection.result.refused == {"action": 42}
    assert collection.why(site / "files/3/x").detail == "the link has data-method=delete"


@pytest.mark.parametrize(
    "markup", ["data-turbo-method=POST", "data-confirm='Sure?'", "hx-delete=/a", "onclick='return confirm(1)'"]
)
def test_allow_lets_a_link_through_later(serve, crawl, markup):
    site = serve({"/": f"<a href=a {markup}>A</a><a href=b data-method=get>B</a><a href='?do=edit'>C</a>"}, "page")
    crawl(site.url)
    assert site.asked == ["/", "/b"]
    crawl(allow=["*/a", "*do=edit"])
    assert sorted(site.asked) == ["/", "/?do=edit", "/a", "/b"]


@pytest.mark.parametrize("auth", ["ann:word", None])
def test_a_label_that_is_only_a_command_is_a_sign(serve, crawl, auth):
    acting = {"/x?m=7": "Log&nbsp;out", "/x?m=8": "<b>Löschen</b>", "/x?m=9": '<img alt="Delete this post">'}
    about = {
        "/?p=1": "Edit distance",
        "/?p=2": "Delete a branch",
        "/wiki?title=Delete": "Delete",
        "/help/7?v=2": "Edit",
    }
    labels = acting | about | {"/bye": "Sign out"}
    site = serve({"/": "<meta charset=utf-8>" + "".join(f'<a href="{k}">{v}</a>' for k, v in labels.items())}, "page")
    collection = crawl(site.url, auth=auth, assets=False)
    assert set(site.asked) == {"/", *about, *([] if auth else ["/bye"])}
    assert collection.why(site / "x?m=7").detail == "the link has label=log-out"
