"""Running pages in a Chromium that has no network: the caller answers each request that a tab makes.

Only this file can be imported without Playwright. Of ours, the package imports only `model`.
"""

import importlib.util
import shutil

from rorqual.model.errors import RorqualError
from rorqual.model.extras import extra

_NAMES = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",  # macOS puts neither on the PATH.
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)


def find_chromium(given: str | None) -> str:
    """Raises unless both Playwright and the program are there."""
    with extra("browser", "--render"):
        if importlib.util.find_spec("playwright") is None:
            raise ImportError("No module named 'playwright'")
    if program := next(filter(None, map(shutil.which, [given] if given else _NAMES)), None):
        return program
    if given:
        raise RorqualError(f"--chromium: {given} is not a program; give the path of Chromium or Chrome.")
    raise RorqualError("--render needs Chromium, and none is on the PATH; install it, or name it with --chromium.")
