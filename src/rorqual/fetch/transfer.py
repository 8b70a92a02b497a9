"""One libcurl handle, used for one request after another."""

import errno
import socket
from http import HTTPStatus
from typing import Any, Protocol

import pycurl

from rorqual.fetch.curl import new_handle, system_certificates
from rorqual.fetch.failures import failure_of
from rorqual.fetch.request import Fetch
from rorqual.fetch.route import Route
from rorqual.model.http import END_OF_HEAD, Exchange, Head, Spool
from rorqual.model.records import Verdict
from rorqual.model.request_spec import RequestSpec
from rorqual.policy.addresses import loopback_only, network_of
from rorqual.policy.patterns import takes_media_type
from rorqual.policy.progress import TransferWatch
from rorqual.policy.ranges import is_range
from rorqual.policy.urls import target_of

CONNECT_TIMEOUT = 20.0
OUT_OF_FILES = "this machine has too many files open; see `ulimit -n`"
RESEND_STOPPED = Verdict("disconnected", "the server closed a kept-alive connection instead of answering")
ONLY_A_PART = Verdict("truncated", "the server sent only a range of the body")

_ABORT = -1
_BUFFER_SIZE = 1 << 18
NEVER_DUMPS = ("text/html", "image/", "audio/", "video/")


class Permit(Protocol):
    """A worker's right to send requests."""

    longest_sending: float | None  # After this, the system must give up on a request that it could not deliver.

    def is_valid(self) -> bool: ...


class Transfer:
    def __init__(self, spool_folder: str, permit: Permit) -> None:
        self._spool_folder = spool_folder
        self._permit = permit
        self._route: Route | None = None
        self._lines: list[bytes] = []
        self._has_cookies = False
        self._own_headers: tuple[bytes, ...] = ()
        self._is_plain = True
        self._keep_alive = True
        self._offers_http2 = True
        self._unpin = ""
        self._timeout: float | None = None
        self.handle = new_handle()
        handle = self.handle
        # A name cache of its own, as libcurl goes through the whole cache after every request.
        names = pycurl.CurlShare()
        names.setopt(pycurl.SH_SHARE, pycurl.LOCK_DATA_DNS)
        handle.setopt(pycurl.SHARE, names)
        handle.setopt(pycurl.PROTOCOLS, pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS)
        handle.setopt(pycurl.HTTP_VERSION, pycurl.CURL_HTTP_VERSION_2TLS)
        handle.setopt(pycurl.HTTP_TRANSFER_DECODING, 0)  # The archive keeps bodies as sent.
        handle.setopt(pycurl.HTTP_CONTENT_DECODING, 0)
        handle.setopt(pycurl.PATH_AS_IS, 1)
        handle.setopt(pycurl.NOPROXY, "")  # The route has decided that already.
        handle.setopt(pycurl.COOKIEFILE, "")  # Turns the cookie engine on.
        handle.setopt(pycurl.BUFFERSIZE, _BUFFER_SIZE)
        handle.setopt(pycurl.HEADERFUNCTION, self._lines.append)
        handle.setopt(pycurl.WRITEFUNCTION, self._write)
        handle.setopt(pycurl.PREREQFUNCTION, self._before_sending)
        handle.setopt(pycurl.OPENSOCKETFUNCTION, self._open_socket)

    @property
    def received(self) -> int:
        return self._body.size + sum(map(len, self._lines))

    @property
    def route(self) -> Route:
        return self._request.route

    @property
    def was_sent(self) -> bool:
        return self._address is not None

    def prepare(self, request: Fetch, now: float, in_memory: int) -> None:
        handle = self.handle
        self._request = request
        if request.revealed:
            request = request._replace(url=request.revealed.url, spec=request.revealed)
        self._started = now
        self._body = Spool(self._spool_folder, in_memory)
        self._head: Head | None = None
        self._address: str | None = None
        self._stopped: Verdict | None = None
        self._progress: TransferWatch | None = None
        self._storage_error: OSError | None = None
        self._is_out_of_files = False
        self._needs_new_connection = False
        self.met_old_connection = False
        self._lines.clear()
        own_headers = request.own_headers
        keep_alive = request.keep_alive
        if not self._is_plain:
            self._become_plain()
        if request.spec:
            self._take_spec(request, request.spec)
            keep_alive = keep_alive and not self._needs_new_connection
        elif request.route is not self._route or own_headers != self._own_headers:
            handle.setopt(pycurl.HTTPHEADER, [*request.route.headers, *own_headers])
            self._own_headers = own_headers
            self._take_route(request.route)
        self._limit = request.max_size
        timeout = None if request.may_be_dump else request.route.settings.timeout
        if timeout != self._timeout:
            self._timeout = timeout
            handle.setopt(pycurl.TIMEOUT_MS, max(1, int(request.route.settings.longest_wait * 1000)) if timeout else 0)
        if keep_alive != self._keep_alive:
            self._keep_alive = keep_alive
            handle.setopt(pycurl.FORBID_REUSE, not keep_alive)
        if request.offers_http2 != self._offers_http2:
            self._offers_http2 = request.offers_http2
            version = pycurl.CURL_HTTP_VERSION_2TLS if request.offers_http2 else pycurl.CURL_HTTP_VERSION_1_1
            handle.setopt(pycurl.HTTP_VERSION, version)
        port = request.route.settings.local_port
        handle.setopt(pycurl.URL, f"http://127.0.0.1:{port}{target_of(request.url)}" if port else request.url)
        # Left alone, libcurl would respell `%2f` as `%2F`. An HTTP proxy is sent the whole URL.
        is_relayed = (
            request.url.startswith("http:") and request.route.proxy and not request.route.proxy.startswith("socks")
        )
        target = request.url if is_relayed else target_of(request.url)
        handle.setopt(pycurl.REQUEST_TARGET, request.jar.as_sent(target))
        if pin := request.route.pin:
            handle.setopt(pycurl.RESOLVE, [self._unpin, pin] if self._unpin else [pin])
            self._unpin = "-" + ":".join(pin.split(":", 2)[:2])
        if self._has_cookies:
            handle.setopt(pycurl.COOKIELIST, "ALL")
        self._cookies_before = request.jar.lines()
        self._has_cookies = bool(self._cookies_before)
        for line in self._cookies_before:
            handle.setopt(pycurl.COOKIELIST, line.encode("latin-1"))

    def connect_anew(self) -> None:
        """Make ready to start again, after `met_old_connection`."""
        self.met_old_connection = False
        self._needs_new_connection = False
        self.handle.setopt(pycurl.FRESH_CONNECT, True)

    def read_little(self, bandwidth: float) -> None:
        """Use a small buffer. libcurl fills it many times at one go, and all transfers then pause to make up for it."""
        self.handle.setopt(pycurl.BUFFERSIZE, int(min(max(bandwidth / 100, 1024), _BUFFER_SIZE)))

    def is_overdue(self, now: float, excused: float) -> bool:
        """Asked a few times a second, so most transfers have ended before they are watched."""
        if self._progress is None:
            self._progress = TransferWatch(self._request.route.settings, now, may_be_dump=self._request.may_be_dump)
            excused = 0.0
        progress = self._progress
        if not progress.has_head and self._address and (head := self._head or self._parse_head()):
            progress.expect(head, now, has_length=head.length() is not None)
        progress.advance(self.received, now, excused)
        if now < progress.deadline:
            return False
        if self._address:
            self._stopped = progress.verdict
        return True

    def finish(self, code: int, message: str) -> Exchange:
        if self._storage_error:
            raise self._storage_error
        request = self._request
        route = self._request.route
        if self._address is None:
            self._lines.clear()  # Nothing was asked of the site, so these lines came from a proxy.
        head = self._head or self._parse_head()
        failure = self._stopped
        if failure is None and code:
            by_proxy = bool(route.proxy)
            if code == pycurl.E_COULDNT_CONNECT and self._is_out_of_files:
                message = OUT_OF_FILES
            failure = failure_of(code, message, was_sent=self.was_sent, has_head=bool(head), by_proxy=by_proxy)
        elif failure is None:
            failure = _flaw(head, bool(route.proxy), has_body=bool(self._body.size))
        self._has_cookies = self._has_cookies or head is None or "set-cookie" in head or bool(code)
        if head and "set-cookie" in head:
            after = [line.decode("latin-1") for line in self.handle.getinfo_raw(pycurl.INFO_COOKIELIST)]
            request.jar.update(self._cookies_before, after)
        is_http2 = bool(self._lines) and self._lines[0].startswith(b"HTTP/2 ")
        body = self._body
        self._body = Spool()
        return Exchange(
            request.url,
            self._started,
            self.handle.getinfo(pycurl.TOTAL_TIME),
            request.as_archived(),
            head,
            body,
            failure,
            None if route.proxy else self._address,
            "h2" if is_http2 else "http/1.1",
            0,
            self._address is not None,
        )

    def _take_spec(self, request: Fetch, spec: RequestSpec) -> None:
        handle = self.handle
        self._is_plain = False
        self._needs_new_connection = spec.is_unsafe
        self._take_route(request.route)
        handle.setopt(pycurl.HTTPHEADER, request.header_lines())
        handle.setopt(pycurl.COOKIE, request.cookie())
        if spec.method == "HEAD":
            handle.setopt(pycurl.NOBODY, True)
            return
        if request.has_body:
            handle.setopt(pycurl.POSTFIELDS, spec.body)
        handle.setopt(pycurl.CUSTOMREQUEST, spec.method)

    def _become_plain(self) -> None:
        handle = self.handle
        self._is_plain = True
        self._route = None  # Its headers have been replaced.
        handle.setopt(pycurl.POSTFIELDS, b"")
        handle.setopt(pycurl.HTTPGET, True)
        handle.setopt(pycurl.FRESH_CONNECT, False)
        handle.unsetopt(pycurl.CUSTOMREQUEST)

    def _take_route(self, route: Route) -> None:
        handle = self.handle
        settings = route.settings
        previous = self._route
        self._route = route
        handle.setopt(pycurl.COOKIE, route.cookie)
        if previous and previous.settings is settings and previous.proxy == route.proxy:
            return
        handle.setopt(pycurl.PROXY, route.proxy.encode())
        handle.setopt(pycurl.CONNECTTIMEOUT_MS, max(1, int(min(settings.longest_wait, CONNECT_TIMEOUT) * 1000)))
        certificates = (settings.ca_file or system_certificates()).encode()
        handle.setopt(pycurl.CAINFO, certificates)
        handle.setopt(pycurl.PROXY_CAINFO, certificates)
        handle.setopt(pycurl.SSL_VERIFYPEER, 0 if settings.insecure else 1)
        handle.setopt(pycurl.SSL_VERIFYHOST, 0 if settings.insecure else 2)

    def _open_socket(self, purpose: int, target: Any) -> socket.socket | int:
        """The last line of the guard: whatever libcurl made of the URL, it connects only where we allowed."""
        family, kind, protocol, (address, *_) = target
        route = self._request.route
        self._needs_new_connection = False
        if loopback_only() and network_of(address) != "loopback":
            return pycurl.SOCKET_BAD
        if not route.proxy and _packed(address) not in map(_packed, route.addresses):
            return pycurl.SOCKET_BAD
        try:
            with socket.socket(family, kind, protocol) as first:
                opened = first.dup()  # pycurl does this too, but there a lack of files looks like a refusal.
        except OSError as error:
            self._is_out_of_files |= error.errno in (errno.EMFILE, errno.ENFILE)
            return pycurl.SOCKET_BAD
        if self._permit.longest_sending and hasattr(socket, "TCP_USER_TIMEOUT"):
            opened.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, int(1000 * self._permit.longest_sending))
        return opened

    def _before_sending(self, address: str, local_address: str, port: int, local_port: int) -> int:
        # libcurl resends at once when a reused connection closes, which would ignore the host's delay.
        # And a worker that was paused since it began the request may no longer own the host.
        if self._address is not None or not self._permit.is_valid():
            self._stopped = RESEND_STOPPED
            return pycurl.PREREQFUNC_ABORT
        if self._needs_new_connection:
            # The server may be closing it just now, and nobody could tell whether the request had arrived. This
            # closes it, where simply asking for a new one would leave the server with two.
            self.met_old_connection = True
            return pycurl.PREREQFUNC_ABORT
        self._address = address
        self._lines.clear()  # A proxy's answer to CONNECT.
        return pycurl.PREREQFUNC_OK

    def _write(self, data: bytes) -> int | None:
        if not self._body.size and self._refuses_body():
            return _ABORT
        body = self._body
        limit = self._limit
        if body.size + len(data) > limit:
            data = data[: limit - body.size]
            self._stopped = Verdict("too-large", f"more than {limit + self._offset():,} bytes")
        try:
            body.write(data)
        except OSError as error:
            self._storage_error = error
            return _ABORT
        return _ABORT if self._stopped else None

    def _refuses_body(self) -> bool:
        """Decide from the head, so that an unwanted body is not downloaded."""
        head = self._parse_head()
        self._head = head
        request = self._request
        settings = self._request.route.settings
        offset = self._offset()
        self._limit = max(0, self._limit - offset)
        if head is None or request.any_media_type:
            return False
        if (settings.accept or settings.reject) and head.status < 300 and not offset:
            media_type = head.media_type()[0]
            if not takes_media_type(media_type, settings.accept, settings.reject):
                self._stopped = Verdict("media-type", media_type)
                return True
        may_be_dump = request.may_be_dump and head.status in (200, 206)
        if may_be_dump and not (head.media_type()[0] or "").startswith(NEVER_DUMPS):
            self._limit = max(0, settings.max_dump_size - offset)
        if (length := head.length()) and length > self._limit:
            detail = f"{offset + length} bytes announced; the limit is {offset + self._limit:,}"
            self._stopped = Verdict("too-large", detail)
        return False

    def _offset(self) -> int:
        """Where in the whole body this response begins. The limit on size is for the whole."""
        offset = self._request.offset
        return offset if offset and self._head and is_range(self._head) else 0

    def _parse_head(self) -> Head | None:
        """The final head: informational ones come before it, and trailers after."""
        raw = b"".join(self._lines)
        while end := END_OF_HEAD.search(raw):
            head = Head(_as_http1(raw[: end.end()]))
            if head.status >= 200:
                return head
            raw = raw[end.end() :]
        return None


def _as_http1(head: bytes) -> bytes:
    """WARC readers know only HTTP/1 heads. The record's WARC-Protocol tells what it was."""
    if not head.startswith(b"HTTP/2 "):
        return head
    status = int(head[7:10])
    reason = next((known.phrase for known in HTTPStatus if known == status), "Unknown")
    return b"HTTP/1.1 %d %b\r\n%b" % (status, reason.encode(), head.partition(b"\n")[2])


def _flaw(head: Head | None, by_proxy: bool, *, has_body: bool) -> Verdict | None:
    """What is wrong with a response that libcurl was content with."""
    if head is None and has_body:
        return Verdict("protocol-error", "the response has no final status")
    if head is None:
        return Verdict("disconnected", "the connection closed inside the response's headers")
    if by_proxy and head.status == 407:
        return Verdict("proxy-error", "the proxy asks for credentials (407)")
    has_several = len(head.all("content-length")) > 1 and "transfer-encoding" not in head
    if has_several and len({length.lstrip("0") for length in head.tokens("content-length")}) > 1:
        return Verdict("protocol-error", "two different Content-Length headers")
    return ONLY_A_PART if is_range(head) else None


def _packed(address: str) -> bytes:
    return socket.inet_pton(socket.AF_INET6 if ":" in address else socket.AF_INET, address.partition("%")[0])
