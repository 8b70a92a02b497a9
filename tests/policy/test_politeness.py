import pytest

from rorqual.model.http import Head
from rorqual.model.settings import Settings
from rorqual.policy.politeness import MAX_RETRY_AFTER, Clock, retry_after

pytestmark = [pytest.mark.every_python, pytest.mark.lowest_versions]


@pytest.mark.parametrize(
    ("delay", "is_loopback", "response_time", "crawl_delay", "wait"),
    [
        (None, False, 0.1, 0, 0.5),
        (None, False, 2, 0, 4),
        (None, False, 2, 9, 9),
        (None, True, 2, 0, 0),
        (0, False, 2, 0, 0),
        (0.1, True, 2, 3, 3),
    ],
)
def test_the_wait(delay, is_loopback, response_time, crawl_delay, wait):
    clock = Clock(Settings(delay=delay))
    clock.is_loopback = is_loopback
    clock.start(100)
    assert clock.is_full
    clock.finish(100 + response_time, response_time)
    clock.server.set_crawl_delay("a.test", crawl_delay)
    assert clock.not_before == pytest.approx(100 + response_time + wait)


@pytest.mark.parametrize(
    ("fields", "seconds"),
    [
        ("7", 7),
        ("99999999999", MAX_RETRY_AFTER),
        ("-1", 0),
        ("soon", None),
        ("Thu, 01 Jan 1970 00:01:45 GMT", 5),
        ("Sun, 06 Nov 1994 08:49:40 GMT\r\nDate: Sun, 06 Nov 1994 08:49:37 GMT", 3),
    ],
)
def test_retry_after(fields, seconds):
    assert retry_after(Head(f"HTTP/1.1 429 X\r\nRetry-After: {fields}\r\n\r\n".encode()), 100) == seconds
