"""The JSON-LD in a page's scripts."""

import re
from collections.abc import Iterable, Iterator

from rorqual.read.html.tree import Element

_OPENING = re.compile(r"\s*+(?:<!--|(?://|/\*)?\s*+<!\[CDATA\[(?:\s*+\*/)?)")
_CLOSING = re.compile(r"(?://|/\*)? ?(?:-->|\]\]>)(?: ?\*/)?$")


def json_ld_texts(elements: Iterable[Element]) -> Iterator[str]:
    """Without the comment or the CDATA section that older templates put around a script."""
    for node, attrs in elements:
        kind = attrs.get("type")
        if kind and kind.partition(";")[0].strip().lower() == "application/ld+json" and node.tag == "script":
            text = node.text().rstrip()
            opening = _OPENING.match(text)
            closing = _CLOSING.search(text, max(0, len(text) - 9))
            yield text[opening.end() if opening else 0 : closing.start() if closing else None]
