"""Who may ask: the holder of the token, or else this machine; and never another site through a user's browser."""

import base64
import contextlib
import hmac

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rorqual.policy.addresses import is_loopback_name
from rorqual.policy.urls import name_of
from rorqual.web.replay.addresses import UrlSigner, address_of
from rorqual.web.replay.isolation import frame_label

MAX_BODY = 10**6

_CHALLENGE = {"WWW-Authenticate": 'Basic realm="Rorqual: any user name, and the token as password"'}
_NEEDS_TOKEN = (
    "This server needs its token. In a browser, reload and give it as the password, with any user name. "
    "A program sends `Authorization: Bearer TOKEN`."
)
_ON_EVERY_ANSWER = {
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
}


class Guard:
    def __init__(self, app: ASGIApp, token: str | None, signer: UrlSigner) -> None:
        self._app = app
        self._token = token
        self._signer = signer

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received = 0

        async def receive_bounded() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MAX_BODY:
                raise HTTPException(413, f"A request may have {MAX_BODY:,} bytes.")
            return message

        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _ON_EVERY_ANSWER.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive_bounded, send_marked)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        replayed = address_of(scope)
        if self._token:
            has_token = hmac.compare_digest(_offered_token(headers), self._token.encode())
            if not has_token and not self._signer.is_signed(replayed):
                return JSONResponse({"error": _NEEDS_TOKEN}, 401, _CHALLENGE)
        # A site can point its own name at 127.0.0.1, and then read whatever answers to that name.
        elif not _is_loopback_host(host) or not is_loopback_name((scope.get("client") or ["localhost"])[0]):
            return JSONResponse({"error": "Without --token, this server answers only as localhost."}, 403)
        if scope["method"] not in ("GET", "HEAD") and _is_from_another_site(headers, host):
            return JSONResponse({"error": "A page of another site may not send this request."}, 403)
        is_shells_frame = not self._token and frame_label(host) and headers.get("sec-fetch-site") == "same-site"
        if not replayed and not is_shells_frame and _is_embedded_elsewhere(headers):
            return JSONResponse({"error": "An archived page, or a page of another site, may not load this."}, 403)
        return None


def _offered_token(headers: Headers) -> bytes:
    scheme, _, credentials = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":  # Browsers and SPARQL clients can send nothing else.
        with contextlib.suppress(ValueError):
            return base64.b64decode(credentials).partition(b":")[2]
    return credentials.strip().encode("latin-1") if scheme.lower() == "bearer" else b""


def _is_loopback_host(host: str) -> bool:
    return ("]" in host or not host.startswith("[")) and is_loopback_name(name_of(host))


def _is_from_another_site(headers: Headers, host: str) -> bool:
    """Browsers say so in one of two headers, which no page can change. Other clients send neither."""
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    return "origin" in headers and headers["origin"].lower().partition("://")[2] != host


def _is_embedded_elsewhere(headers: Headers) -> bool:
    """Another site may link here, but not embed or fetch. To its browser, a sandboxed page is another site too."""
    if headers.get("sec-fetch-site") in ("cross-site", "same-site"):
        return headers.get("sec-fetch-dest") != "document"
    return headers.get("origin") == "null"
