"""Search the text of the collection's pages.

Ask a question, or give keywords that must all occur. There are also "phrases",
OR, NOT or -word, (brackets), and site:, title:, type:, lang:, after: and before:.
The first search builds the index in indexes/; later ones add only what is new.
--semantic also finds pages that say it in other words. Its first use downloads a model.
"""

import argparse
import os
import re
import sys
from typing import TYPE_CHECKING

from rorqual.cli import common
from rorqual.model.errors import UsageError
from rorqual.model.text import plural, printable
from rorqual.views.indexes.search.hits import Hit, Hits
from rorqual.views.indexes.semantic.choice import DEFAULT_MODEL

if TYPE_CHECKING:
    from rorqual.views.indexes.follow.index import IndexProgress

EXAMPLES = """\
  rorqual search vacuum full
  rorqual search '"write-ahead log" site:example.org -title:release' --limit 20 --json
  rorqual search --semantic how do I undo part of a transaction"""

_REPORT_EVERY = 2.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", metavar="WORDS", nargs="*", help="the query")
    parser.add_argument("--limit", metavar="N", type=int, default=10, help="how many hits (default: 10)")
    parser.add_argument("--offset", metavar="N", type=int, default=0, help="leave out this many of the best")
    parser.add_argument("--site", metavar="SITE", help="only this host and those under it, or a folder there")
    parser.add_argument("--type", metavar="TYPE", help="only this type, such as pdf, html or text/plain")
    parser.add_argument("--language", "--lang", metavar="TAG", help="only this language, such as de")
    parser.add_argument("--after", metavar="TIME", help="only pages fetched after this; a date means its end")
    parser.add_argument("--before", metavar="TIME", help="only pages fetched up to this")
    parser.add_argument(
        "--fold", action=argparse.BooleanOptionalAction, default=True, help="show duplicates as one hit (default: yes)"
    )
    parser.add_argument("--semantic", action="store_true", help="search by meaning too; needs the `semantic` extra")
    parser.add_argument(
        "--model",
        metavar="NAME|DIR",
        help=f"the model for --semantic, on Hugging Face or in a folder (default: the last used, or {DEFAULT_MODEL})",
    )
    parser.add_argument("--index", action="store_true", help="only bring the index up to date")
    common.add_collection(parser)
    common.add_json(parser)


def escape_words(words: list[str]) -> list[str]:
    """`-draft` is a word to leave out, not `-d raft`. With a space before it, argparse agrees."""
    return [f" {word}" if re.match(r"-(?![dh]$|d[./=~])[^-]", word) else word for word in words]


def run(arguments: argparse.Namespace) -> int:
    filters = {name: getattr(arguments, name) for name in ("site", "type", "language", "after", "before")}
    if arguments.index == bool(arguments.words or any(filters.values())):
        raise UsageError("Give either words to search for or --index; see `rorqual search --help`.")
    meaning = {"semantic": arguments.semantic, "model": arguments.model}
    with common.collection(arguments) as collection:
        documents = collection.index(common.now_and_then(_in_words, _REPORT_EVERY), **meaning)
        if arguments.index:
            if arguments.json:
                common.show_json({"documents": documents})
            else:
                common.show(f"The index holds {plural(documents, 'document')}.")
            return common.DONE
        paging = {name: getattr(arguments, name) for name in ("limit", "offset", "fold")}
        hits = collection.search(" ".join(arguments.words), **paging, **filters, **meaning)
    if hits.corrected:
        common.say(f"Searched for `{hits.corrected}` instead. A word in quotes is never corrected.")
    if hits.relaxed and not arguments.semantic:
        common.say("These pages may have only some of the words.")
    for number, hit in enumerate(hits, arguments.offset + 1):
        if arguments.json:
            common.show_json(hit.as_dict() | ({"corrected": hits.corrected} if hits.corrected else {}))
        else:
            _show(number, hit)
    if not (arguments.json and hits):
        common.say(_tally(hits, arguments.offset, documents))
        if folded := sum(hit.duplicates for hit in hits):
            common.say(f"These stand for {plural(folded, 'duplicate')} too, which --no-fold lists.")
    return common.DONE


def _in_words(progress: "IndexProgress") -> str:
    """As a share, since the stages count captures and link targets, which a reader would take for pages."""
    return f"Updating the search index: {progress.stage}, {progress.done / max(progress.total, 1):.0%}"


def _show(number: int, hit: Hit) -> None:
    notes = []
    if hit.source:
        notes.append(f"from {hit.gatherer or hit.source}")
    if hit.duplicates:
        notes.append(plural(hit.duplicates, "duplicate"))
    common.show(
        f"{number}. {hit.title or hit.url}", f"   {hit.section_url}" + (f"  ({', '.join(notes)})" if notes else "")
    )
    is_styled = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    line = ""
    done = 0
    for start, end in hit.highlights if is_styled else ():
        line += f"{printable(hit.snippet[done:start])}\x1b[1m{printable(hit.snippet[start:end])}\x1b[0m"
        done = end
    print(f"   {line}{printable(hit.snippet[done:])}\n")


def _tally(hits: Hits, offset: int, documents: int) -> str:
    if not hits.total:
        return f"No hits in {plural(documents, 'document')}."
    shown = offset + len(hits)
    if offset >= hits.total:
        return f"{plural(hits.total, 'hit')}, so --offset {offset} is past the last."
    return plural(hits.total, "hit") + (f"; --offset {shown} gives the next." if offset < shown < hits.total else ".")
