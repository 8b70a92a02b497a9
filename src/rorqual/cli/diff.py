"""Tell which pages were added, changed or gone between two times, and which links were gained or lost.

T1 and T2 are run numbers or moments. With one, it is compared with now; with none, the last two runs are.
"""

import argparse
import logging
from collections import Counter

from rorqual.cli import common
from rorqual.model.text import plural
from rorqual.model.vocabulary import LinkKind
from rorqual.views.reports.diff import LINK_CHANGES, NOISE, PAGE_CHANGES, SITE, UNANSWERED, UNVISITED, Difference

EXAMPLES = """\
  rorqual diff
  rorqual diff 2026-03-01 2026-04-01 --only gone
  rorqual diff --only noise
  rorqual diff 1 2 --url https://example.org/docs/"""

_CHANGES = (*PAGE_CHANGES, *LINK_CHANGES, SITE)
_COUNTED = (*_CHANGES, NOISE)
_UNSEEN = {UNANSWERED: "gave no answer, or shut the crawler out", UNVISITED: "had no visit in between"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("before", metavar="T1", nargs="?")
    parser.add_argument("after", metavar="T2", nargs="?")
    parser.add_argument("--url", metavar="URL", help="this page alone, with the difference in its text")
    parser.add_argument("--only", choices=_COUNTED, action="append", help="list only these; may be repeated")
    parser.add_argument("--summary", action="store_true", help="only count")
    parser.add_argument("--assets", action="store_true", help="compare images, styles and scripts too")
    parser.add_argument("--exact", action="store_true", help="every byte counts, even a clock's")
    common.add_collection(parser)
    common.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    counts = Counter(dict.fromkeys(_COUNTED, 0))
    listed = () if arguments.summary else arguments.only or _CHANGES
    with common.collection(arguments) as collection:
        diff = collection.diff(arguments.before, arguments.after, exact=arguments.exact)
        for each in diff.differences(arguments.url, assets=arguments.assets, noise=True):
            counts[each.change] += 1
            if each.change in listed:
                has_text = arguments.url and each.change in (*PAGE_CHANGES, NOISE)
                text = tuple(diff.text(arguments.url, noise=each.change == NOISE)) if has_text else each.text
                _show(each._replace(text=text), arguments.json)
        unseen = Counter(each.change for each in diff.unseen(arguments.url))
    notes = [f"{plural(count, 'URL')} {_UNSEEN[name]}: not compared." for name, count in sorted(unseen.items())]
    if not arguments.json:
        pages, links = (", ".join(f"{counts[name]:,} {name}" for name in each) for each in (PAGE_CHANGES, LINK_CHANGES))
        subject = "Pages and assets" if arguments.assets else "Pages"
        common.show(f"From {diff.before} to {diff.after}. {subject}: {pages}. Links: {links}.")
        if counts[SITE]:
            common.show(f"{plural(counts[SITE], 'site')} changed on most pages; --only site shows how.")
        if counts[NOISE]:
            common.show(f"{plural(counts[NOISE], 'other page')} differed only in noise; --only noise tells why.")
        for note in notes:
            common.show(note)
        if not counts.total():
            common.show("`diff T1 T2` compares other times.")
    elif arguments.summary:
        common.show_json({"before": diff.before, "after": diff.after, **counts})
    if arguments.json and notes:
        logging.getLogger("rorqual").warning("%s", " ".join(notes))
    return common.DONE


def _show(each: Difference, as_json: bool) -> None:
    if as_json:
        common.show_json(each._asdict())
    elif each.target:
        kind = "" if each.kind == LinkKind.LINK else f" ({each.kind})"
        common.show(f"{each.change:<8}{each.url} -> {each.target}{kind}")
    else:
        has_new_status = each.old_status and each.new_status and each.old_status != each.new_status
        statuses = f" ({each.old_status}, then {each.new_status})" if has_new_status else ""
        reason = f" ({each.reason})" if each.reason else ""
        common.show(f"{each.change:<8}{each.url}{statuses}{reason}", *each.text or ())
