"""The headings of a page's main text with the fragments that lead to them, at far less cost than its sections."""

from collections.abc import Iterator
from itertools import islice

from rorqual.read.text.page import MainContent
from rorqual.read.text.sections import anchor_of, is_callout_title, url_with_anchor

_MAX_HEADINGS = 2000


def outline_of(main: MainContent) -> Iterator[tuple[str, str]]:
    """A heading without an anchor has the fragment of the one that it is under, or an empty one."""
    path = [(0, "")]
    title = main.repeated_title and main.repeated_title.mem_id
    for node, text in islice(main.headings(), _MAX_HEADINGS):
        if node.mem_id != title and not is_callout_title(node):
            level = int((node.tag or "")[1])
            path = [each for each in path if each[0] < level]
            fragment = url_with_anchor("", anchor_of(node)) or path[-1][1]
            path.append((level, fragment))
            yield text, fragment
