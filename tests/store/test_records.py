"""Where WARC asks for something that is easy to miss."""

import base64

from hypothesis import given
from hypothesis import strategies as st

from rorqual.lab import Reply
from rorqual.lab.words import prose
from rorqual.store.archive import records
from tests.helpers import links, warc_records


def test_a_redirect_can_ask_for_a_wait_and_a_revisit_says_that_it_is_cut(serve, crawl):
    moved = Reply(status=302, headers={"Location": "/a", "Retry-After": "1"})
    site = serve({"/": moved, "/a": prose("same") + links("b"), "/b": prose("same") + links("b")})
    collection = crawl(site.url, contact="me@example.org")
    started = {hit.target: hit.started for hit in site.log}
    assert started["/a"] - started["/"] >= 1
    assert [each.fields.get("WARC-Truncated") for each in warc_records(type="revisit", url=site / "b")] == ["length"]
    agent = site.request_for("/").headers["user-agent"]
    assert f"http-header-user-agent: {agent}\r\n".encode() in warc_records(type="warcinfo")[0].block
    collection.forget(site / "a", purge=True)
    assert "WARC-Truncated" not in warc_records(type="response", url=site / "b")[0].fields


@given(st.binary(min_size=20, max_size=20))
def test_a_digest_is_in_base_32(digest):
    assert records.labelled(digest) == "sha1:" + base64.b32encode(digest).decode()
