"""One request at a time to a server that the user has named, such as a triple store or another collection.

This is no part of a crawl, so it has neither politeness nor the address guard, and nothing is archived.
"""

from collections.abc import Sequence
from typing import NamedTuple

import pycurl

from rorqual.fetch.curl import new_handle
from rorqual.policy.addresses import loopback_only

_STALLED_BELOW = 1000  # Bytes a second.


class RequestFailed(Exception):
    """No whole response came. The message is libcurl's."""


class ResponseTooLarge(RequestFailed):
    pass


class SimpleResponse(NamedTuple):
    status: int
    body: bytes
    media_type: str
    redirect: str | None  # It is not followed.
    size: int  # As sent, with the headers.


class SimpleClient:
    """It keeps its connection from one request to the next. Times are in seconds, and 0 leaves libcurl's default.

    `login` is USER:PASSWORD, for Basic or Digest authentication. A response fails once it has been slower than
    1 kB/s for `stall_timeout`. It uses the environment's proxy.
    """

    def __init__(
        self,
        headers: Sequence[str],
        *,
        login: str | None = None,
        accepts_gzip: bool = False,
        timeout: int = 0,
        connect_timeout: int = 0,
        stall_timeout: int = 0,
    ) -> None:
        self._handle = new_handle()
        self._is_cancelled = False
        handle = self._handle
        handle.setopt(pycurl.HTTPHEADER, [header.encode() for header in headers])
        handle.setopt(pycurl.TIMEOUT, timeout)
        handle.setopt(pycurl.CONNECTTIMEOUT, connect_timeout)
        handle.setopt(pycurl.NOPROGRESS, False)
        handle.setopt(pycurl.XFERINFOFUNCTION, lambda *_: int(self._is_cancelled))
        if stall_timeout:
            handle.setopt(pycurl.LOW_SPEED_LIMIT, _STALLED_BELOW)
            handle.setopt(pycurl.LOW_SPEED_TIME, stall_timeout)
        if login:
            handle.setopt(pycurl.USERPWD, login.encode())
            handle.setopt(pycurl.HTTPAUTH, pycurl.HTTPAUTH_BASIC | pycurl.HTTPAUTH_DIGEST)
        if accepts_gzip:
            handle.setopt(pycurl.ACCEPT_ENCODING, "gzip")
        if loopback_only():
            handle.setopt(pycurl.PROXY, "")

    def get(self, url: str, max_size: int | None = None) -> SimpleResponse:
        """`max_size` is for the decompressed body."""
        self._handle.setopt(pycurl.HTTPGET, 1)
        return self._perform(url, max_size)

    def post(self, url: str, body: bytes) -> SimpleResponse:
        self._handle.setopt(pycurl.POSTFIELDS, body)
        return self._perform(url, None)

    def cancel(self) -> None:
        """From another thread: make the request that is under way fail, and all later ones."""
        self._is_cancelled = True

    def _perform(self, url: str, max_size: int | None) -> SimpleResponse:
        handle = self._handle
        body = bytearray()

        def is_too_large() -> bool:
            return max_size is not None and len(body) > max_size

        def write(block: bytes) -> int:
            body.extend(block)
            return 0 if is_too_large() else len(block)

        handle.setopt(pycurl.URL, url)
        handle.setopt(pycurl.WRITEFUNCTION, write)
        try:
            handle.perform()
        except pycurl.error as error:
            kind = ResponseTooLarge if is_too_large() else RequestFailed
            raise kind(str(error.args[-1])) from None
        content_type = (handle.getinfo_raw(pycurl.CONTENT_TYPE) or b"").decode(errors="replace")
        return SimpleResponse(
            status=handle.getinfo(pycurl.RESPONSE_CODE),
            body=bytes(body),
            media_type=content_type.partition(";")[0].strip().lower(),
            redirect=(handle.getinfo_raw(pycurl.REDIRECT_URL) or b"").decode(errors="replace") or None,
            size=int(handle.getinfo(pycurl.SIZE_DOWNLOAD_T) + handle.getinfo(pycurl.HEADER_SIZE)),
        )
