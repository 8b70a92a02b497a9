"""Starting and ending a Chromium that has no network. It ends when its pipes close, however its caller dies."""

import asyncio
import contextlib
import os
import pwd
import re
import signal
import tempfile
from pathlib import Path

from rorqual.fetch.browser import NoBrowser
from rorqual.fetch.browser.devtools import BrowserError, DevTools

# Whatever escapes interception goes to a proxy that has no address, and no name or address resolves.
_NO_NETWORK = (
    "--proxy-server=http://no-proxy.invalid:1",
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
)
_UNATTENDED = (
    "--headless",
    "--no-startup-window",
    "--no-first-run",
    "--password-store=basic",
    "--use-mock-keychain",
    "--mute-audio",
    "--hide-scrollbars",
    "--block-new-web-contents",
    "--deny-permission-prompts",
    "--disable-hang-monitor",
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
)
_UNWANTED_FEATURES = (
    *("HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable"),  # A page is opened at the address that was fetched.
    *("BackForwardCache", "PaintHolding", "SpareRendererForSitePerProcess", "MediaRouter", "OptimizationHints"),
    "RenderDocument",  # It builds a tab's frame anew for each page.
    # Even with no window to see, these draw parts of one in a renderer of their own.
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIReloadButton", "InitialWebUI", "PreloadTopChromeWebUI"),
)
_LEAN = (
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-extensions",
    "--disable-component-extensions-with-background-pages",
    "--disable-default-apps",
    "--disable-sync",
    "--disable-breakpad",
    "--disable-field-trial-config",
    "--js-flags=--max-old-space-size=1024",
    "--disable-features=" + ",".join(_UNWANTED_FEATURES),
)
_START_TIMEOUT = 60.0
_STOP_TIMEOUT = 5.0
_LONGEST_MESSAGE = 2**30
_HARMLESS_VARIABLE = re.compile(
    r"PATH|TMPDIR|TZ|LANG|LANGUAGE|LC_\w+|LD_LIBRARY_PATH|FONTCONFIG_\w+|CHROME_DEVEL_SANDBOX"
)
_COMPLAINT = re.compile(r"^(?:\[.*?\] )?(.*(?:sandbox|namespace|denied).*)", re.MULTILINE)


class ChromiumProcess:
    def __init__(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdout is not None
        assert process.stdin is not None
        self._process = process
        self._input = process.stdin
        self.devtools = DevTools(process.stdout, process.stdin)

    @classmethod
    async def start(cls, program: str, *, has_sandbox: bool) -> "ChromiumProcess":
        as_nobody = has_sandbox and os.geteuid() == 0  # Chromium has no sandbox for root.
        with tempfile.TemporaryFile() as errors:
            started = None
            try:
                started = cls(await _spawn(program, errors.fileno(), has_sandbox=has_sandbox, as_nobody=as_nobody))
                await asyncio.wait_for(started.devtools.browser.call("Browser.getVersion"), _START_TIMEOUT)
            except BaseException as error:
                if started:
                    await started.stop()
                if not isinstance(error, OSError | KeyError | BrowserError):
                    raise
                errors.seek(0)
                complaint = _COMPLAINT.search(errors.read(2**16).decode(errors="replace"))
                cause = first_line(complaint[1] if complaint else str(error) or "it did not answer")
                raise _refusal(program, cause, has_sandbox=has_sandbox, as_nobody=as_nobody) from None
        return started

    async def stop(self) -> None:
        """Nothing in its profile is worth the time that a proper exit takes."""
        self._input.close()
        for ending in (signal.SIGTERM, signal.SIGKILL):
            with contextlib.suppress(ProcessLookupError, PermissionError, TimeoutError):
                os.killpg(self._process.pid, ending)
                await asyncio.wait_for(self._process.wait(), _STOP_TIMEOUT)
                return


async def _spawn(program: str, errors: int, *, has_sandbox: bool, as_nobody: bool) -> asyncio.subprocess.Process:
    script = Path(__file__).with_name("launch.sh").read_text()  # `nobody` may be unable to read the file.
    flags = [*_NO_NETWORK, *_UNATTENDED, *_LEAN, *([] if has_sandbox else ["--no-sandbox"])]
    nobody = pwd.getpwnam("nobody") if as_nobody else None
    return await asyncio.create_subprocess_exec(
        *("/bin/sh", "-c", script, "chromium", os.path.abspath(program), *flags),  # noqa: PTH100
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=errors,
        limit=_LONGEST_MESSAGE,
        # Our environment may hold keys, which are not for a browser that runs strangers' code.
        env={name: value for name, value in os.environ.items() if _HARMLESS_VARIABLE.fullmatch(name)},
        user=nobody and nobody.pw_uid,
        group=nobody and nobody.pw_gid,
        extra_groups=nobody and [],
        start_new_session=True,  # Ctrl-C is for the crawl.
    )


def _refusal(program: str, cause: str, *, has_sandbox: bool, as_nobody: bool) -> NoBrowser:
    if not has_sandbox:
        return NoBrowser(f"{program} did not start ({cause}); try another --chromium.")
    user = " as the user nobody" if as_nobody else ""
    return NoBrowser(
        f"{program} did not start in its sandbox{user} ({cause}); allow user namespaces, "
        "try another --chromium, or, for sites that you trust, say --no-chromium-sandbox."
    )


def first_line(text: str) -> str:
    return ascii(text.partition("\n")[0][:200])[1:-1]
