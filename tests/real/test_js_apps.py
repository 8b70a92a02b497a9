"""Apps on real frameworks, rendered in a network namespace and judged by their server's log. See apps/README.md."""

import json
import os
import shlex
import shutil
from pathlib import Path

import pytest

import rorqual
from tests.helpers import in_namespace
from tests.real.js_apps_replay import use_from_the_archive

pytestmark = pytest.mark.slow

SOURCES = Path(__file__).with_name("apps")
TRUTH = json.loads((SOURCES / "truth.json").read_text())


@pytest.fixture
def apps():
    """Crawls them all into `crawl`. Gives each app's URL, and the requests that arrived."""
    built = os.environ.get("JS_APPS") or pytest.skip("set JS_APPS to a folder that tests/real/apps/build.sh has built")
    if not shutil.which("chromium"):
        pytest.skip("needs Chromium on the PATH")
    # Any other user is mapped to root in the namespace, where there is no `nobody` to run Chromium as.
    sandbox = "--chromium-sandbox" if os.geteuid() == 0 else "--no-chromium-sandbox"
    script = f"""
        ip link set lo up
        mkfifo ready
        python {shlex.quote(str(SOURCES / "serve.py"))} {shlex.quote(built)} >ready 2>requests.jsonl &
        trap "kill $!" EXIT
        head -n 1 ready >urls.json
        python -m rorqual crawl $(grep -o 'http[^"]*' urls.json) -d crawl --workers 1 {sandbox}
    """
    in_namespace(script, "--net")
    requests = [json.loads(line) for line in Path("requests.jsonl").read_text().splitlines()]
    return json.loads(Path("urls.json").read_text()), requests


def test_a_capture_holds_what_each_app_draws_and_nothing_acts(apps, closing, serve, subtests):
    urls, requests = apps
    collection = closing(rorqual.Collection("crawl"))
    for name, truth in TRUTH.items():
        with subtests.test(name):
            pages = [page for page in collection.pages(ok=True) if page.url.startswith(urls[name])]
            assert collection.page(urls[name]).rendered
            text = " ".join(word for page in pages if page.content for word in page.content.text.split())
            assert [phrase for phrase in truth["phrases"] if phrase not in text] == []
            assert [each for each in requests for rule in truth["never"] if is_forbidden(each, name, rule)] == []

    with subtests.test("each hash route is one page"):
        assert (
            len([page for page in collection.pages(ok=True, role="page") if page.url.startswith(urls["docsify"])]) == 9
        )

    with subtests.test("lazy images"):
        assert "/pictures/rope-ladder.svg" in [request["path"] for request in requests]

    with subtests.test("a selector reaches into nested shadow roots"):
        page = collection.page(urls["shoelace"])
        assert page.css_first("station-note sl-card .card p").text.startswith("A pilot boards")
        assert page.css_first("sl-button a").text == "Sea charts"

    # In this test, since another might run in another process, and so crawl again.
    use_from_the_archive(collection, urls, TRUTH, serve, subtests)


def is_forbidden(request, app, rule):
    is_there = (request["app"], request["method"]) == (app, rule["method"]) and request["path"].startswith(rule["path"])
    return is_there and rule.get("body", "") in request["body"]
