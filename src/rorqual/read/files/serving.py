"""What the processes that read files have in common.

One sends None when it is ready. For a file it sends the parts of the answer, None, then a `FileRefusal` or None.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from rorqual.process.channel import JSON
from rorqual.process.parent import Parent, limit_memory, time_limit

MAX_MEMORY = 2 << 30
_LONGEST_LINK = 60_001  # Past what --max-url-length can be.


class FileQuestion(NamedTuple):
    wanted: str  # "text", "links" or "properties".
    most: int  # Characters or links.
    seconds: float
    max_pages: int
    max_unpacked: int


class FileRefusal(NamedTuple):
    reason: str
    is_limit: bool = False  # Otherwise no program could have read the file.


class UnreadableFile(Exception):
    """Its arguments are those of a `FileRefusal`."""


def serve(
    text_in: Callable[[bytes, FileQuestion], Iterable[object]],
    links_in: Callable[[bytes, FileQuestion], Iterable[str]],
    properties_in: Callable[[bytes, FileQuestion], Iterable[tuple[str, str]]],
) -> None:
    with Parent[object, Any](JSON) as parent:
        limit_memory(MAX_MEMORY)
        parent.send(None)
        while True:
            question = FileQuestion(*parent.receive())
            body = parent.receive_bytes()
            refusal = None
            try:
                with time_limit(question.seconds):
                    if question.wanted == "links":
                        parts: Iterable[object] = islice(_distinct(links_in(body, question)), question.most)
                    elif question.wanted == "properties":
                        parts = properties_in(body, question)
                    else:
                        parts = text_in(body, question)
                    for part in parts:
                        parent.send(part)
            except UnreadableFile as error:
                refusal = error.args
            parent.send(None)
            parent.send(refusal)


def _distinct(links: Iterable[str]) -> Iterator[str]:
    seen = set()
    for whole in links:
        link = whole[:_LONGEST_LINK]
        if link not in seen:
            seen.add(link)
            yield f"http://{link}" if link.startswith("www.") else link  # Viewers take that for a host, too.
