"""Headless Chromium that can reach nothing but loopback."""

import shutil
from contextlib import contextmanager

import pytest

# Every name but localhost fails to resolve, and every address but loopback goes to a proxy that is not there.
_LOOPBACK_ONLY = [
    "--host-resolver-rules=MAP *.localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.*, EXCLUDE localhost",
    "--proxy-server=http://no-proxy.invalid:1",
    "--proxy-bypass-list=<-loopback>;127.0.0.0/8;localhost;*.localhost",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-gpu",
]


@contextmanager
def chromium():
    """Playwright's `Browser`. It runs an event loop in this thread, so hold it for one module at most."""
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or pytest.skip("needs Chromium on the PATH, such as Debian's chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_LOOPBACK_ONLY)
        try:
            yield browser
        finally:
            browser.close()


def chromium_options(*more):
    """With WebRTC over UDP, which a test of leaks needs. It is aimed only at the test's own ports."""
    program = shutil.which("chromium") or pytest.skip("needs Chromium on the PATH, such as Debian's chromium")
    flags = [flag for flag in _LOOPBACK_ONLY if "webrtc" not in flag]
    return {"executable_path": program, "args": [*flags, "--allow-loopback-in-peer-connection", *more]}


@contextmanager
def chromium_with_profile(folder):
    """A `BrowserContext` like a user's own. A private one would hide leaks, as it opens no connection ahead of need."""
    from playwright.sync_api import sync_playwright

    options = chromium_options()
    with sync_playwright() as playwright, playwright.chromium.launch_persistent_context(folder, **options) as context:
        yield context
