"""Running pages in a Chromium that has no network: the caller answers each request that a tab makes.

It speaks the DevTools protocol itself, and knows nothing of a crawl.
"""

import shutil
import sys

from rorqual.model.errors import RorqualError

_NAMES = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",  # macOS puts neither on the PATH.
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)


class NoBrowser(RorqualError):
    """Chromium is not there, or did not start."""


def find_chromium(given: str | None) -> str:
    if program := next(filter(None, map(shutil.which, [given] if given else _NAMES)), None):
        return program
    if given:
        raise NoBrowser(f"--chromium: {given} is not a program; give the path of Chromium or Chrome.")
    command = "brew install --cask google-chrome" if sys.platform == "darwin" else "apt install chromium"
    raise NoBrowser(f"Running scripts needs Chromium or Chrome: install it ({command}), or name it with --chromium.")
