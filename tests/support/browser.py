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
