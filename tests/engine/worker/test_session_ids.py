import hashlib
import itertools

import pytest

from rorqual.lab.messages import NOT_FOUND, html_page, redirect
from rorqual.lab.words import prose
from tests.helpers import links, ok_urls

TOPICS = [f"/topic/{number}" for number in range(30)]


def digest(number):
    return hashlib.md5(str(number).encode()).hexdigest()


@pytest.mark.slow_after_first
@pytest.mark.parametrize("is_chain", [False, True])
@pytest.mark.parametrize(("name", "value"), [("session_id", str), ("sid", digest)])
def test_a_parameter_that_is_named_like_a_session_id_may_tell_pages_apart(serve, crawl, name, value, is_chain):
    talks = [f"/talk?{name}={value(number)}" for number in range(1, 52)]
    routes = {"/": links(*talks[: 1 if is_chain else None])}
    for talk, following in itertools.pairwise([*talks, "/"]):
        sticky = [f"/{page}?{talk.partition('?')[2]}" for page in ("venue", "food", "map")] if is_chain else []
        routes[talk] = html_page("Talk", "To be announced." if talk in talks[:5] else prose(talk), [*sticky, following])
    site = serve(routes, default=lambda request: NOT_FOUND if "talk" in request.target else "The same for all.")
    assert ok_urls(crawl(site.url)) >= {site / talk[1:] for talk in talks}
    assert ("/talk" in site.asked) == is_chain


@pytest.mark.slow_after_first
@pytest.mark.parametrize(
    ("name", "value"), [("session_id", digest), ("sessionid", str), ("sid", lambda number: digest(0)), ("uid", digest)]
)
def test_a_true_session_id_does_not_multiply_a_site(serve, crawl, tmp_path, name, value):
    counter = itertools.count()

    def page(request):
        path = request.target.partition("?")[0]
        session = value(next(counter))
        targets = [f"{each}?{name}={session}" for each in ("/", *TOPICS, "/lost")]
        return html_page(path, prose(path), targets) if path in ("/", *TOPICS) else NOT_FOUND

    site = serve(default=page)
    collection = crawl(site.url)
    pages = {page.url for page in collection.pages(ok=True) if not page.view_of}
    real = {site.url, *(site / topic[1:] for topic in TOPICS)}
    assert (pages >= real, len(pages - real)) == (True, 2 if name == "uid" else 0)  # Two showed that it is renewed.
    assert len(site.asked) <= 31 + 1 + 6
    assert collection.why(site / f"topic/7?{name}={value(12345678)}").outcome in ("fetched", "trap-session")
    with collection.audit() as audit:
        assert [(found.url, found.page_count) for found in audit.findings("broken-link")] == [(site / "lost", 31)]


def test_a_server_that_insists_on_a_session_is_not_multiplied_either(serve, crawl):
    counter = itertools.count()

    def page(request):
        path, _, query = request.target.partition("?")
        session = f"?session_id={digest(next(counter))}"
        return html_page(path, prose(path), [each + session for each in TOPICS]) if query else redirect(path + session)

    site = serve(
        {"/": page},
        default=lambda request: page(request) if "topic" in request.target or "?" in request.target else NOT_FOUND,
    )
    collection = crawl(site.url)
    assert {url.partition("?")[0] for url in ok_urls(collection)} >= {site / topic[1:] for topic in TOPICS}
    assert len(site.asked) < 2 * 31 + 10


def test_another_list_of_dropped_parameters_brings_back_what_the_old_one_lost(serve, crawl):
    talks = [f"/talk?number={number}" for number in range(5)]
    site = serve({"/": links(*talks)}, default=lambda request: prose(request.target))
    crawl(site.url, drop_params="number")
    assert site.asked == ["/", "/talk"]
    crawl(drop_params="none")
    assert site.asked == ["/", "/talk", *talks]
