"""Where archived scripts run, and what holds them in.

    replay-HASH.localhost            the shell of one archived origin: our banner, and one frame
    TIMESTAMP.replay-HASH.localhost  that frame: the origin as it was then, under its own paths

To a browser each archived origin is thus a site of its own, and shares not even a cookie with another.
"""

import hashlib
import re

from fastapi import Request

from rorqual.policy.urls import origin_of
from rorqual.web.mounting import root

SHELL_HOST = "replay-{label}.localhost"
FRAME_HOST = "{timestamp:int}." + SHELL_HOST
SANDBOX = "allow-scripts allow-same-origin allow-forms"

_FIRST_CHROMIUM = 156  # The first in which each way out was tried.
_OF_A_PROXY = ("forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto")


def frame_label(host: str) -> str | None:
    """None unless this is a frame's host."""
    found = re.fullmatch(r"[0-9]{14}\.replay-([0-9a-f]{32})\.localhost(?::[0-9]+)?", host)
    return found[1] if found else None


def why_no_scripts(request: Request) -> str | None:
    """None if this browser can have the isolation. The shell then makes sure that it does."""
    address, port = request.scope.get("server") or ("", None)
    if request.app.state.has_token:
        return "a server with a token cannot give each site a host of its own"
    is_direct = request.url.scheme == "http" and (request.url.port or 80) == port
    if not is_direct or address not in ("127.0.0.1", "::1") or any(name in request.headers for name in _OF_A_PROXY):
        return "they can be isolated only on localhost, with no proxy"
    version = re.search(r'"Chromium";v="([0-9]{1,6})', request.headers.get("sec-ch-ua", ""))
    if not version or int(version[1]) < _FIRST_CHROMIUM:
        return f"only a browser built on Chromium {_FIRST_CHROMIUM} or later can keep them from the live Web"
    return None


def refusal(request: Request) -> str | None:
    """Why a frame's host does not answer."""
    # A service worker could answer in our place, with no policy.
    if "service-worker" in request.headers:
        return "An archived page may not install a service worker."
    if request.headers.get("sec-fetch-site") == "cross-site" and request.headers.get("sec-fetch-dest") != "document":
        return "A page of another site may not load this."
    return None


def label_of(url: str) -> str:
    """A host name has no room for the origin itself. Two collections of one origin get two labels."""
    return hashlib.sha256((root() + origin_of(url)).encode()).hexdigest()[:32]


def local_origin(request: Request, name: str) -> str:
    port = request.url.port
    return f"http://{name}:{port}" if port else f"http://{name}"


def shell_origin(request: Request, url: str) -> str:
    return local_origin(request, SHELL_HOST.format(label=label_of(url)))


def frame_origin(shell: str, timestamp: str) -> str:
    return shell.replace("//", f"//{timestamp}.")


def frame_sources(shell: str) -> str:
    """What a shell's frame may show, and so where a script may send it. `shell` is empty if none is to run."""
    return f"'self' {frame_origin(shell, '*')}".rstrip()


def frame_headers(shell: str) -> dict[str, str]:
    """For every answer on a frame's host: a worker obeys the headers of its own script, and not its page's."""
    # No frame of its own origin: an error page of the HTTP server has no policy, and a script could act through it.
    policy = (
        f"sandbox {SANDBOX}; default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; object-src 'none'; "
        f"form-action 'self'; frame-src {shell}{root()}/replay/; frame-ancestors {shell}"
    )
    return {
        "Content-Security-Policy": policy,
        # CSP does not stop WebRTC, `preconnect`, or the connection that is opened for a navigation which it blocks.
        "Connection-Allowlist": f'(response-origin "{shell}");redirects=allow;webrtc=block',
        "X-DNS-Prefetch-Control": "off",
        "Cache-Control": "no-store",
    }
