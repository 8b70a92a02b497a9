from collections.abc import Callable, Iterable
from typing import Any

from rorqual.model.records import Link

def scan_html(
    page: bytes, start: int, most: int, rules: tuple[str, str, Callable[[str], str], Callable[[str], str | None]], /
) -> tuple[dict[Any, None], int]:
    """Up to about `most` references, as tuples, and tags that it leaves to Python, as bytes; and where it stopped."""

def tags_named(page: bytes, name: str, /) -> dict[bytes, None]: ...
def has_text(page: bytes, enough: int, /) -> bool: ...
def anchors_with_query(page: bytes, /) -> list[int]: ...
def css_urls(sheet: bytes, /) -> list[tuple[str, bool]] | None:
    """Each URL as it is written, and whether it is imported. None if Python must read the sheet."""

def add_links(
    links: dict[Link | None, None],
    most: int,
    references: Iterable[Any],
    folder: bytes,
    kinds: tuple[str, str, type[Link]],
    cleaned: Callable[[str], str],
    resolved: Callable[[Any], Link | None],
    /,
) -> None:
    """It asks `cleaned` about a URL that may have parameters, and `resolved` about a reference that is not plain."""
