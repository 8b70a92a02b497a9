from collections.abc import Callable, Iterable
from typing import Any

from rorqual.model.records import Link

def scan_html(
    page: bytes,
    references: dict[Any, None],
    most: int,
    facts: dict[str, list[str]],
    hand_over: Callable[[bytes], None],
    rules: tuple[str, str, Callable[[str], str], Callable[[str], str | None]],
    /,
) -> None:
    """Add references, as tuples, until there are over `most`. Each distinct tag that it cannot read is handed over."""

def tags_named(page: bytes, name: str, /) -> dict[bytes, None]: ...
def has_text(page: bytes, enough: int, /) -> bool: ...
def has_any(page: bytes, start: bytes, endings: tuple[bytes, ...], /) -> bool: ...
def most_unclosed(page: bytes, /) -> int: ...
def script_marks(page: bytes, /) -> list[bytes]: ...
def anchors_with_query(page: bytes, /) -> list[tuple[int, int]]: ...
def walk_tags(page: bytes, is_xml: bool, /) -> list[tuple[int, tuple[str, dict[str, str], str] | bytes | str]] | None:
    """A tag that it leaves to Python is given as bytes. None if the page is too deeply nested."""

def css_urls(sheet: bytes, /) -> list[tuple[str, bool]] | None:
    """Each URL as it is written, and whether it is imported. None if Python must read the sheet."""

def add_links(
    links: dict[Link | None, None],
    most: int,
    references: Iterable[Any],
    folder: bytes,
    kinds: tuple[str, str, type[Link]],
    dropped: bytes,
    cleaned: Callable[[str], str],
    resolved: Callable[[Any], Link | None],
    /,
) -> None:
    """`cleaned` gets a URL with a parameter that starts as in `dropped`, `resolved` a reference that is not plain."""
