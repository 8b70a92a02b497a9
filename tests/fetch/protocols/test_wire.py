"""What goes over the connection in FTP, gopher and news."""

import time

from hypothesis import given
from hypothesis import strategies as st

from rorqual.fetch.protocols.wire import Wire
from rorqual.fetch.route import route_to
from rorqual.model.settings import Settings


def test_a_login_stays_with_its_protocol():
    given_for = Settings(auth="a:b", credential_hosts=("http://web", "ftp://files"))
    assert [route_to(origin, (), given_for).login for origin in ("ftp://web", "ftp://files")] == [None, "a:b"]
    assert not any(b"Authorization" in line for line in route_to("http://files", (), given_for).headers)


@given(st.lists(st.sampled_from([b"", b".", b"..", b".a", b"a.", b"abcde"])), st.integers(1, 9))
def test_dots_are_undone_wherever_a_block_ends(lines, size):
    sent = b"".join(b"." * line.startswith(b".") + line + b"\r\n" for line in lines) + b".\r\n"
    wire = Wire("127.0.0.1", lambda received: time.monotonic() + 1)
    wire.close()
    wire._receive = (sent[start : start + size] for start in range(0, len(sent), size)).__next__
    assert b"".join(wire.until_dot()) == b"".join(line + b"\r\n" for line in lines)
