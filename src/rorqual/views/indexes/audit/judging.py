"""From facts to findings, for the URLs and the groups of duplicates that a change has touched."""

import sqlite3
from collections.abc import Callable, Iterator
from functools import reduce
from operator import attrgetter, or_
from typing import NamedTuple

from rorqual.model.outcomes import FAILURES, SHUT_OUT, WHOLE
from rorqual.model.records import UNLINKED, Offer
from rorqual.model.request_key import is_route
from rorqual.model.text import plural
from rorqual.model.units import format_size
from rorqual.model.vocabulary import Reason, Role
from rorqual.policy.error_pages import names_the_error
from rorqual.policy.scope import Scope
from rorqual.views.indexes.audit import libraries
from rorqual.views.indexes.audit.facts import AuditFacts, unpacked
from rorqual.views.indexes.audit.folding import Row, folded
from rorqual.views.indexes.audit.lapses import Lapse, is_outage
from rorqual.views.indexes.audit.rules import COPIES, UNANSWERED, UNCHECKED
from rorqual.views.indexes.audit.tables import PAGE, Way, short_hash
from rorqual.views.indexes.follow.build import writing
from rorqual.views.pages.markup import spellings

_NODES_PER_COMMIT = 5000
_LONGEST_CHAIN = 20  # Browsers give up here.
_NOT_FETCHED = "not fetched"
_GONE_STATUSES = (404, 410)
_UNVERIFIED_STATUSES = (401, 407, 429)  # Not 403, which many servers give for a missing file.
_GONE_OUTCOMES = ("bad-url", "dns-error", "connect-error", "tls-error")
_OUR_LIMITS = (*WHOLE, "too-large")
# Arithmetic on flags is slow, and these are asked of every node.
_HELD = Way.HELD.value
_REMAPPED = Way.REMAPPED.value
_LEADING = (Way.LINK | Way.REDIRECT).value

# What is said of a URL bears on those that redirect to it, and on the weight of the pages that load it.
_SPREAD = f"""
WITH RECURSIVE behind (node) AS (
    SELECT node FROM changed UNION
    SELECT source FROM behind CROSS JOIN links INDEXED BY redirects ON target = node AND way & {Way.ONWARD.value})
INSERT OR IGNORE INTO unjudged SELECT node FROM behind UNION ALL
SELECT source FROM changed CROSS JOIN links ON target = node WHERE way & {Way.LOAD.value}
"""
_FOLDERS = """
INSERT OR IGNORE INTO unjudged SELECT folder.id FROM changed CROSS JOIN nodes page ON page.id = node
CROSS JOIN nodes folder ON folder.url = substr(page.url, 1, length(page.url) - length('index.html'))
WHERE page.url LIKE '%/index.html'
"""
_PLACES = f"""
SELECT fragment, COUNT(DISTINCT {PAGE}), COUNT(*), MAX({PAGE} IS NOT ?) FROM places CROSS JOIN nodes ON id = source
WHERE target = ? GROUP BY fragment
"""
_WEIGHT = f"""
SELECT TOTAL(size) FROM contents CROSS JOIN json_each(links) link CROSS JOIN nodes
ON nodes.id = json_extract(link.value, '$[0]') WHERE node = ? AND json_extract(link.value, '$[1]') & {Way.LOAD.value}
"""


class _Node(NamedTuple):
    id: int
    url: str
    depth: int
    size: int
    original: int | None
    facts: AuditFacts | None


class _Problem(NamedTuple):
    rule: str
    detail: str
    way: int = 0  # The links whose pages hold it. With none, the page itself does.
    value: float = 0
    fragment: str = ""
    holders: int = 1
    copies: int = 0
    is_held_elsewhere: bool = False  # Of an anchor: some other page links to it.


def has_work(db: sqlite3.Connection) -> bool:
    tables = ("changed", "unjudged", "unjudged_groups")
    return any(db.execute(f"SELECT 1 FROM {table} LIMIT 1").fetchone() for table in tables)


def judge_all(db: sqlite3.Connection, scope: Scope) -> None:
    """Each step is a transaction that leaves the rest noted, so a kill loses no work."""
    while has_work(db):
        with writing(db):
            db.execute(_SPREAD)
            db.execute(_FOLDERS)
            db.execute("DELETE FROM changed")
            for _ in range(_NODES_PER_COMMIT):
                if not (row := db.execute("SELECT node FROM unjudged LIMIT 1").fetchone()):
                    break
                _judge(db, row[0], scope)
            for group in db.execute("SELECT * FROM unjudged_groups LIMIT ?", (3 * _NODES_PER_COMMIT,)).fetchall():
                _judge_group(db, *group)


def _judge_group(db: sqlite3.Connection, key: int, rule: str, detail: str) -> None:
    db.execute("DELETE FROM findings WHERE owner = ?", (key,))
    db.execute(
        "INSERT INTO findings SELECT ?, 0, MIN(url), '', key, ?, 0, COUNT(DISTINCT variant), "
        "COUNT(*) - COUNT(DISTINCT variant) FROM alike WHERE key = ? GROUP BY key HAVING MIN(variant) <> MAX(variant)",
        (rule, detail, key),
    )
    db.execute("DELETE FROM unjudged_groups WHERE key = ?", (key,))


def _judge(db: sqlite3.Connection, number: int, scope: Scope) -> None:
    """A page is judged together with its copies."""
    nodes = _with_copies(db, _node(db, "id", number))
    held = []
    own = []
    for node in nodes:
        chain = _chain(db, node, attrgetter("location"))
        ways = _ways_to(db, node)
        for found in (*_of_link(db, chain, ways, scope), *_of_anchors(db, node), *_of_page(db, node, ways)):
            holders, copies = (0, 0) if found.way else (found.holders, found.copies)
            if found.way & ways:
                holders, copies = _holders(db, node, found.way)
            is_seed = node.facts and node.facts.is_seed and found.way == _HELD and found.rule != "redirect-chain"
            row = Row(
                found.rule, found.value, node.url, found.fragment, node.id, found.detail, found.way, holders, copies
            )
            if not (found.way or found.is_held_elsewhere):
                own.append(row)
            elif holders or is_seed:
                held.append(row)
        if node.facts and node.facts.lapse and (node.facts.status or 0) < 400:
            held.append(Row(UNANSWERED, 0, node.url, "", node.id, _in_words(node.facts.lapse), 0, 1, 0))
    if len(nodes) > 1:
        held.append(Row(COPIES, 0, nodes[0].url, "", nodes[0].id, f"one page at {len(nodes):,} URLs", 0, len(nodes), 0))
    numbers = [(node.id,) for node in nodes]
    db.executemany("DELETE FROM findings WHERE owner = ?", numbers)
    db.executemany("INSERT INTO findings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", folded(held, own))
    db.executemany("DELETE FROM unjudged WHERE node = ?", numbers)


def _with_copies(db: sqlite3.Connection, node: _Node) -> list[_Node]:
    """First comes the one that stands for all: it asks to be found, and has the shortest URL."""
    if node.original is None:
        return [node]
    others = db.execute("SELECT id FROM nodes WHERE original = ? AND id <> ?", (node.original, node.id))
    nodes = [node, *(_node(db, "id", number) for (number,) in others.fetchall())]
    return sorted(nodes, key=lambda each: (not (each.facts and each.facts.is_indexable), len(each.url), each.url))


def _holders(db: sqlite3.Connection, node: _Node, way: int) -> tuple[int, int]:
    """The pages that refer to it in that way, and their further copies."""
    sql = f"SELECT COUNT(DISTINCT {PAGE}), COUNT(*) FROM links CROSS JOIN nodes ON id = source"
    pages, urls = db.execute(f"{sql} WHERE target = ? AND way & ?", (node.id, way)).fetchone()
    return pages, urls - pages


def _chain(db: sqlite3.Connection, first: _Node, onward: Callable[[AuditFacts], str | None]) -> list[_Node]:
    chain = [first]
    while (facts := chain[-1].facts) and (url := onward(facts)) and len(chain) <= _LONGEST_CHAIN:
        chain.append(_node(db, "url", url))
    return chain


def _node(db: sqlite3.Connection, column: str, value: object) -> _Node:
    row = db.execute(f"SELECT id, url, depth, size, original, facts FROM nodes WHERE {column} = ?", (value,)).fetchone()
    facts = unpacked(row[5])
    if facts and (lapse := facts.lapse) and not is_outage(db, row[1], lapse):
        # The links to it are judged by the failure: a visitor would not get the good copy.
        facts = facts._replace(
            outcome=lapse.outcome, detail=lapse.detail, status=lapse.status, location=None, lapse=None
        )
    return _Node(row[0], row[1], row[2], row[3], row[4], facts)


def _of_link(db: sqlite3.Connection, chain: list[_Node], ways: int, scope: Scope) -> Iterator[_Problem]:
    """These count only if some page refers to the URL."""
    first = chain[0]
    last = chain[-1]
    is_remapped = ways & _REMAPPED
    held = _HELD & ~Way.IMPORT.value if is_remapped else _HELD
    facts = last.facts
    arrival = f"redirects to {last.url}: " if chain[1:] else ""
    if first.url.startswith("http:"):
        yield _Problem("mixed-content", "loaded over http", Way.INSECURE.value)
    if facts and facts.location:
        yield _Problem("broken-outside-link" if facts.is_outside else "broken-link", "its redirects never end", held)
        return
    if facts and (failure := _failure(facts)):
        yield _Problem(failure[0], arrival + failure[1], held)
    elif any(each.facts and each.facts.is_soft_404 for each in chain):
        yield _Problem("soft-404", "answered like a URL that cannot exist", held)
    elif facts and facts.says_missing and not names_the_error(first.url):
        yield _Problem("soft-404", arrival + f"status {facts.status}, but it says that there is no such page", held)
    elif not facts or not facts.status:
        why = facts.outcome if facts else _why_not_fetched(last, _ways_to(db, last) if chain[1:] else ways, scope)
        if not (is_route(last.url) and why in (_NOT_FETCHED, "out-of-scope")):  # The link to its URL is judged too.
            yield _Problem(UNCHECKED, arrival + why, held)
    elif facts.has_title and not is_remapped:
        rule = "unverified-link" if facts.is_outside else "soft-404"
        yield _Problem(rule, arrival + "an HTML page in place of a picture, style sheet or script", Way.FILE.value)
    if chain[1:] and first.facts and not first.facts.is_outside:
        yield _Problem("redirect-chain", f"{plural(len(chain) - 1, 'redirect')} to {last.url}", held, len(chain) - 1)
    if facts and facts.status:
        library = facts.faults.get("outdated-library")
    else:
        library = libraries.outdated(last.url) if libraries.is_script(last.url, None) else None
    if library:
        yield _Problem("outdated-library", library, (Way.ASSET | Way.IMPORT).value)


def _why_not_fetched(node: _Node, ways: int, scope: Scope) -> str:
    """A refusal leaves no mark in the log, so the scope is asked again."""
    is_page = ways & (Way.LINK | Way.HINT | Way.REDIRECT).value
    refusal = scope.refusal(Offer(node.url, Role.PAGE, Reason.LINK, 0)) if is_page else None
    return refusal.outcome if refusal else _NOT_FETCHED


def _ways_to(db: sqlite3.Connection, node: _Node) -> int:
    """All the ways in which any page refers to it."""
    return reduce(or_, (way for (way,) in db.execute("SELECT DISTINCT way FROM links WHERE target = ?", (node.id,))), 0)


def _failure(facts: AuditFacts) -> tuple[str, str] | None:
    """Other people's servers often turn crawlers away, so only what says that a page is gone is an error."""
    if facts.status and facts.status >= 400:
        detail = f"status {facts.status}"
        is_gone = facts.status in _GONE_STATUSES
    elif facts.outcome in FAILURES and facts.outcome not in _OUR_LIMITS:
        detail = facts.outcome + (f" ({facts.detail})" if facts.detail else "")
        is_gone = facts.outcome in _GONE_OUTCOMES and "may pass" not in detail
    else:
        return None
    if facts.is_outside:
        return "broken-outside-link" if is_gone else "unverified-link", detail
    may_work = facts.status in _UNVERIFIED_STATUSES or facts.outcome in SHUT_OUT
    return "unverified-link" if may_work else "broken-link", detail


def _in_words(lapse: Lapse) -> str:
    if (lapse.status or 0) >= 400:
        return f"status {lapse.status}"
    return lapse.outcome + (f" ({lapse.detail})" if lapse.detail else "")


def _of_anchors(db: sqlite3.Connection, node: _Node) -> Iterator[_Problem]:
    wanted = db.execute(_PLACES, (node.original, node.id)).fetchall()
    if not wanted:
        return
    chain = _chain(db, node, lambda facts: None if facts.loses_fragment else facts.leads_to)
    last = chain[-1]
    if any(each.facts and (each.facts.sets_fragment or each.facts.is_soft_404) for each in chain):
        return
    (packed,) = db.execute("SELECT anchors FROM contents WHERE node = ?", (last.id,)).fetchone() or (None,)
    if packed is None:
        return
    anchors = {packed[start : start + 8] for start in range(0, len(packed), 8)}
    detail = "no such id or name" + (f" on {last.url}" if chain[1:] else "")
    if last.facts and last.facts.leads_to:
        detail += f"; the fragment is lost in the refresh to {last.facts.leads_to}"
    for fragment, pages, urls, is_held_elsewhere in wanted:
        if anchors.isdisjoint(map(short_hash, spellings(fragment))):
            yield _Problem("broken-anchor", detail, 0, 0, fragment, pages, urls - pages, is_held_elsewhere)


def _of_page(db: sqlite3.Connection, node: _Node, ways: int) -> Iterator[_Problem]:
    """Each measure is kept for every page, so that any threshold can be applied later."""
    if not (facts := node.facts) or not facts.is_html_page:
        return
    yield from (_Problem(rule, detail) for rule, detail in facts.faults.items())
    if facts.elapsed:
        yield _Problem("slow-page", f"{facts.elapsed:.2f} s", value=facts.elapsed)
    weight = node.size + int(db.execute(_WEIGHT, (node.id,)).fetchone()[0])
    yield _Problem("heavy-page", f"{format_size(weight)}, of which {format_size(node.size)} HTML", value=weight)
    if facts.is_indexable and 0 < node.depth < UNLINKED:
        yield _Problem("deep-page", f"{plural(node.depth, 'click')} from the start", value=node.depth)
    if facts.is_indexable and node.depth and not _is_reached(db, node, ways):
        yield _Problem("orphan-page", "listed in a sitemap only", Way.SITEMAP.value)


def _is_reached(db: sqlite3.Connection, node: _Node, ways: int) -> bool:
    """A feed or a form gives a page a depth too, but no visitor a link."""
    if node.depth < UNLINKED and ways & _LEADING:
        return True
    # Links may lead to a copy, such as index.html for its folder, or one that names this page as canonical.
    index = node.url + "index.html" if node.url.endswith("/") else node.url.removesuffix("index.html")
    copies = (
        "SELECT 1 FROM nodes WHERE depth < ?1 AND id <> ?2 AND "
        "(url = ?3 OR id IN (SELECT source FROM links WHERE target = ?2 AND way & ?4))"
    )
    return bool(db.execute(copies, (UNLINKED, node.id, index, Way.HINT.value)).fetchone())
