"""A site that stops letting the crawler in."""

import base64
import json

import lxml.html
import pytest

import rorqual
from rorqual.lab import Reply
from rorqual.lab.words import prose
from tests.helpers import Site, ask, in_process, links, serving

PAGES = {"/": links("a", "b"), "/a": f"<p>Krill {prose(1, 30)}", "/b": f"<p>{prose(2, 30)}"}


def text_of(address):
    answer = ask(address)
    assert answer.status == 200
    return " ".join(lxml.html.fromstring(answer.body.decode()).text_content().split())


def crawled(serve, **options):
    site = serve()
    site.routes = dict(PAGES)
    rorqual.crawl(site.url, "crawl", workers=1, **options)
    return site


def printed(*command):
    return json.loads(in_process(*command, "-d", "crawl", "--json"))


def test_the_last_good_pages_stand(serve, tmp_path):
    site = crawled(serve)
    site.routes = dict.fromkeys(PAGES, Reply(status=403)) | {"/a": Reply(status=401)}
    rorqual.recrawl("crawl", all=True, workers=1)
    assert printed("status")["pages"] == 3
    rows = map(json.loads, in_process("export", "pages", "-d", "crawl", "--role", "page").splitlines())
    assert [row["status"] for row in rows] == [200] * 3
    summary = printed("diff", "--summary")
    assert (summary["changed"], summary["lost"]) == (0, 0)
    assert "3 URLs gave no answer" in in_process("diff", "-d", "crawl")
    with serving(tmp_path / "crawl") as url:
        assert ask(f"{url}api/changes?change=unanswered").json["total"] == 3
        assert "Run 2 got no answer for 3 URLs" in text_of(f"{url}changes?change=unanswered")
        assert ask(f"{url}api/audit").json["summary"]["unanswered"] == 3
        page = text_of(url)
        assert "last good copies are kept" in page and "Try the failures again" in page


def test_one_page_that_became_private_is_a_change_and_a_broken_link(serve):
    site = crawled(serve)
    site.routes["/a"] = Reply(status=403)
    rorqual.recrawl("crawl", all=True, workers=1)
    with rorqual.Collection("crawl") as collection:
        assert [(each.change, each.new_status) for each in collection.diff()] == [("changed", 403)]
        assert [each.url for each in collection.audit().findings("broken-link")] == [f"{site.url}a"]


def test_another_login_fetches_again_what_was_denied(serve):
    wanted = "Basic " + base64.b64encode(b"ann:right").decode()
    asked = []

    def members(request):
        asked.append(request)
        return "in" if request.headers.get("authorization") == wanted else Reply(status=403)

    site = serve()
    site.routes = PAGES | {"/a": members}
    for password, requests, pages in [("wrong", 1, 2), ("wrong", 1, 2), ("right", 2, 3)]:
        rorqual.crawl(site.url, "crawl", workers=1, auth=f"ann:{password}")
        assert (len(asked), printed("status")["pages"]) == (requests, pages)


@pytest.mark.slow
def test_changes_and_the_queue_say_what_was_not_reached(tmp_path):
    with Site() as site:
        site.routes = PAGES
        rorqual.crawl(site.url, "crawl", workers=1, max_pages=1)
        rorqual.recrawl("crawl", all=True, workers=1)
    with serving(tmp_path / "crawl") as url:
        assert ask(f"{url}api/changes").json["counts"]["added"] == 2
        assert "Run 1 stopped before it had reached every page" in text_of(f"{url}changes")
        rorqual.recrawl("crawl", all=True, workers=1, retries=0)
        assert ask(f"{url}api/changes").json["unseen"] == {"unanswered": 3, "unvisited": 0}
        assert "stopped before" not in text_of(f"{url}changes")
        assert f"{printed('status')['remaining']}leftto" in text_of(url).replace(" ", "")
