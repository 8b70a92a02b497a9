"""The real news and blog pages of ../shared, as data and as files to serve."""

import itertools
import json
import lzma
import re
from pathlib import Path

from benchmarks.manuals import MANUALS

FOLDER = Path(__file__).parents[2] / "shared/real-pages"

_EMPTIED_SCRIPT = re.compile(r"(<script(?![^>]*\bsrc=)[^>]*>)\s*(?=</script>)", re.IGNORECASE)
_SCRIPT_SIZES = (150, 400, 400, 1000, 3000, 15_000)  # In turn.


def real_pages():
    for name in ("articles", "snippets"):
        with lzma.open(FOLDER / f"{name}.jsonl.xz", "rt") as file:
            yield from map(json.loads, file)


def write(folder, *, with_scripts):
    """Returns the files' names. The set has lost its inline scripts, for which pieces of jQuery can stand in."""
    folder.mkdir()
    code = re.sub(r"(?i)<!--|</?script", "", (MANUALS["python"] / "_static/jquery.js").read_text())
    sizes = itertools.cycle(_SCRIPT_SIZES)
    starts = (step * 7919 % (len(code) - max(_SCRIPT_SIZES)) for step in itertools.count())

    def filled(tag):
        start = next(starts)
        return tag[1] + code[start : start + next(sizes)]

    names = []
    for number, page in enumerate(real_pages()):
        names.append(f"{number}.html")
        html = _EMPTIED_SCRIPT.sub(filled, page["html"]) if with_scripts else page["html"]
        (folder / names[-1]).write_text(html, "utf-8")
    return names
