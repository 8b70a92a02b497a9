"""A page reduced to what it shows, so that it can be compared with others without a tree."""

from typing import NamedTuple


class TextRun(NamedTuple):
    """The text between two tags, in lower case."""

    text: str
    block: int  # The runs of one paragraph, cell or list item share it.
    is_control: bool  # In a link, a button or a menu, so it speaks of another page.


class Passages(NamedTuple):
    runs: list[TextRun]
    pictures: list[str]  # Their addresses as written. Sound, video and the data of charts count too; icons do not.
    links: list[str]
