"""Screenshots as a folder of PNG files."""

import hashlib
import re
import zipfile
from collections.abc import Iterable
from pathlib import Path

from rorqual.export import safe_folder
from rorqual.export.zip_stream import add_file
from rorqual.model.vocabulary import Role
from rorqual.views.pages.losses import Rows, read_each
from rorqual.views.pages.page import Page


def screenshots_of(pages: Iterable[Page]) -> Rows[tuple[str, bytes]]:
    """The URL and the image of each page that has one."""
    return read_each(pages, _screenshot_of)


def save_screenshot(folder: Path, url: str, image: bytes) -> Path:
    name = _file_name(url)
    folder.mkdir(parents=True, exist_ok=True)
    with safe_folder.opened(folder, ()) as descriptor:
        safe_folder.replace(name, descriptor, [image])
    return folder / name


def zip_screenshots(shots: Iterable[tuple[str, bytes]], package: zipfile.ZipFile) -> None:
    for url, image in shots:
        add_file(package, _file_name(url), [image])


def _screenshot_of(page: Page) -> tuple[str, bytes] | None:
    image = page.screenshot if page.role != Role.PROBE else None
    return (page.url, image) if image else None


def _file_name(url: str) -> str:
    words = re.sub(r"[^A-Za-z0-9]+", "-", url.partition("://")[2])[:100].strip("-")
    return f"{words}-{hashlib.sha256(url.encode()).hexdigest()[:12]}.png"
