"""Where a fenced block of code starts and ends in Markdown."""

from collections.abc import Iterator

FENCE = r"`{3,}+(?!.*`)|~{3,}+"


def closes(fence: str, line: str) -> bool:
    marks = line.strip().lstrip("> ")  # The block may be in a quotation.
    return marks.startswith(fence) and not marks.strip(fence[0])


def up_to_closing(fence: str, lines: Iterator[str]) -> Iterator[str]:
    """The lines of a block of code after its first, with the fence that closes it."""
    for line in lines:
        yield line
        if closes(fence, line):
            return
