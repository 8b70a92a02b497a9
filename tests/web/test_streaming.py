"""What every download has in common."""

import http.client
import itertools
import threading
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest

import rorqual
import rorqual.web
from rorqual.model.errors import StorageError, UsageError
from rorqual.web.served import TheServed
from rorqual.web.streaming import Attachment, rows_attachment
from tests.helpers import Site, ask, serving, wait_until

pytestmark = pytest.mark.lowest_versions

written = []
preparing = threading.Barrier(4)


def endless(collection, out):
    for _ in itertools.count():
        written.append(out.write(b"x" * 2**16))


def failing(collection, out):
    for _ in range(9):
        out.write(b"x" * 2**16)
    raise StorageError("The disk is gone.")


def wrong(collection, out):
    out.write(b"a header")
    raise UsageError("That is wrong.")


def trial(name: str, served: TheServed):
    if name == "rows.csv":
        return rows_attachment(
            served, name, lambda each: ({"a": "=1", "b": p.status} for p in each.pages(ok=True)), "ab"
        )
    if name == "packed.wacz":
        return Attachment(served, name, lambda _, out: out.write(b"x" * 9999))
    if name == "waiting":
        return Attachment(served, name, wrong, heavy=True, prepare=lambda _: preparing.wait(60))
    return Attachment(served, name, globals()[name], heavy=True)


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("streamed") / 'Bü"cher\n'
    with Site({"/": "<p>Krill"}) as site:
        rorqual.crawl(site.url, folder, workers=1)
    app = rorqual.web.create_app(folder)
    app.get("/download/trial/{name}")(trial)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rorqual.web, "create_app", lambda _: app)
        with serving(folder) as url:
            yield f"{url}download/trial/"


def is_writing():
    return any(thread.name == "download" for thread in threading.enumerate())


def test_rows_are_safe_in_a_spreadsheet_and_the_name_in_a_header(url):
    answer = ask(f"{url}rows.csv")
    assert answer.body == b"a,b\r\n'=1,200\r\n"
    assert answer.headers["Content-Disposition"] == (
        "attachment; filename=\"B_-cher-rows.csv\"; filename*=UTF-8''B%C3%BC-cher-rows.csv"
    )


def test_what_is_compressed_is_not_compressed_again(url):
    assert ask(f"{url}packed.wacz", Accept_Encoding="gzip").body == b"x" * 9999


def test_an_early_error_is_an_answer_and_a_late_one_breaks_the_connection(url):
    answer = ask(f"{url}wrong")
    assert (answer.status, answer.json) == (400, {"error": "That is wrong."})
    for coding in ("gzip", "identity"):
        with pytest.raises(http.client.IncompleteRead):
            ask(f"{url}failing", Accept_Encoding=coding)


def test_a_writer_runs_only_for_a_client_that_reads(url):
    assert ask(f"{url}endless", method="HEAD").status == 200 and not written
    stalled = [urllib.request.urlopen(f"{url}endless") for _ in range(3)]
    assert ask(f"{url}wrong").status == 400  # Those who wait for their clients keep nobody else waiting.
    assert sum(written) < 10**8
    for answer in stalled:
        answer.close()
    wait_until(lambda: not is_writing())


def test_downloads_that_wait_for_an_index_keep_no_other_waiting(url):
    with ThreadPoolExecutor() as pool:
        waiting = [pool.submit(ask, f"{url}waiting") for _ in range(3)]
        wait_until(lambda: preparing.n_waiting == 3)
        assert ask(f"{url}wrong").status == 400
        preparing.wait(60)
    assert [each.result().status for each in waiting] == [400] * 3
