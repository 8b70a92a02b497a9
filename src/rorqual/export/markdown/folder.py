"""A folder of Markdown files, in which we touch only our own and follow no link.

A file is ours if its checksum holds and it lies where its URL belongs. So there is no list of files to lose or to get
out of step, and a file that someone edited or copied has become theirs.
"""

import contextlib
import hashlib
import json
import os
import re
import stat
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from rorqual.export import safe_folder
from rorqual.export.file_names import path_for
from rorqual.export.rows import to_json
from rorqual.store import layout
from rorqual.store.output.own_files import is_own

_START = re.compile(rb'(?:\xef\xbb\xbf)?---\r?\nurl: ("[^\r\n]*")\r?\n')
_CHECKSUM = re.compile(rb'^checksum: "([0-9a-f]{16})"\n', re.MULTILINE)
_REMEMBERED_FOLDERS = 1000


class MarkdownFile(NamedTuple):
    url: str
    is_intact: bool


def file_for(url: str, facts: Mapping[str, str | None], markdown: str) -> bytes:
    # A JSON string is valid in YAML too, except that YAML forbids U+FFFE and U+FFFF.
    lines = (f"{name}: {to_json(value)}\n" for name, value in {"url": url, **facts}.items() if value)
    head = re.sub("[\ufffe\uffff]", "\ufffd", f"---\n{''.join(lines)}")
    rest = f"---\n\n{markdown}\n"
    checksum = _checksum((head + rest).encode(errors="replace"))
    return f'{head}checksum: "{checksum}"\n{rest}'.encode(errors="replace")


class MarkdownFolder:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._is_own = lru_cache(_REMEMBERED_FOLDERS)(lambda *steps: is_own(root.joinpath(*steps)))

    def put(self, url: str, content: bytes) -> Literal["written", "unchanged", "blocked"]:
        *folders, name = path_for(url)
        # A host may have the name of a collection, or of its archive. All ordinary names in a folder fare alike.
        if self._is_own(*folders, name if layout.is_among(name, layout.OWN) else "_.md"):
            return "blocked"
        try:
            with safe_folder.opened(self._root, folders) as folder:
                with contextlib.suppress(FileNotFoundError):
                    old = _read(name, folder)
                    if old == content:
                        return "unchanged"
                    if _identify(old) != MarkdownFile(url, is_intact=True):
                        return "blocked"
                safe_folder.replace(name, folder, [content])
        except OSError as error:
            if error.errno not in safe_folder.IN_THE_WAY:
                raise
            return "blocked"
        return "written"

    def others(self, known: set[str]) -> Iterator[MarkdownFile]:
        """The files that an export wrote, but for those with these paths."""
        for place, _, names, folder in os.fwalk(self._root.resolve()):
            steps = Path(place).relative_to(self._root.resolve()).parts
            for name in names:
                if name.endswith(".md") and "/".join((*steps, name)) not in known:
                    try:
                        found = _identify(_read(name, folder))
                    except (FileNotFoundError, PermissionError):
                        continue
                    if found and path_for(found.url) == (*steps, name):
                        yield found

    def remove(self, url: str) -> None:
        safe_folder.remove(self._root, path_for(url))


def _read(name: str, folder: int) -> bytes:
    """Empty for what cannot be a file of ours."""
    if not stat.S_ISREG(os.stat(name, dir_fd=folder, follow_symlinks=False).st_mode):
        return b""
    with os.fdopen(os.open(name, os.O_RDONLY | os.O_NOFOLLOW, dir_fd=folder), "rb") as file:
        start = file.read(16)
        return start + file.read() if b"url: " in start else b""


def _identify(content: bytes) -> MarkdownFile | None:
    start = _START.match(content)
    # Git and editors change line ends and add a byte-order mark without anyone's meaning to.
    content = content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
    if not start or not (line := _CHECKSUM.search(content)):
        return None
    try:
        url = json.loads(start[1])
    except ValueError:
        return None
    is_intact = _checksum(content[: line.start()] + content[line.end() :]) == line[1].decode()
    return MarkdownFile(url, is_intact) if url.isascii() else None


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
