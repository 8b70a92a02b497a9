"""From facts to findings, for the URLs and the groups of duplicates that a change has touched."""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from rorqual.model.outcomes import FAILURES, WHOLE
from rorqual.model.records import UNLINKED
from rorqual.model.text import plural
from rorqual.model.units import format_size
from rorqual.views.indexes.audit import libraries
from rorqual.views.indexes.audit.facts import AuditFacts, unpacked
from rorqual.views.indexes.audit.rules import UNCHECKED
from rorqual.views.indexes.audit.tables import Way, short_hash
from rorqual.views.indexes.follow.build import writing
from rorqual.views.pages.markup import spellings

_NODES_PER_COMMIT = 5000
_LONGEST_CHAIN = 20  # Browsers give up here.
_GONE_STATUSES = (404, 410)
_GONE_OUTCOMES = ("bad-url", "dns-error", "connect-error", "tls-error")
_OUR_LIMITS = (*WHOLE, "too-large")

# What is said of a URL bears on those that redirect to it, and on the weight of the pages that load it.
_SPREAD = f"""
WITH RECURSIVE behind (node) AS (
    SELECT node FROM changed UNION
    SELECT source FROM behind CROSS JOIN links INDEXED BY redirects ON target = node AND way = {Way.REDIRECT.value})
INSERT OR IGNORE INTO unjudged SELECT node FROM behind UNION ALL
SELECT source FROM changed CROSS JOIN links ON target = node WHERE way & {Way.LOAD.value}
"""
_FOLDERS = """
INSERT OR IGNORE INTO unjudged SELECT folder.id FROM changed CROSS JOIN nodes page ON page.id = node
CROSS JOIN nodes folder ON folder.url = substr(page.url, 1, length(page.url) - length('index.html'))
WHERE page.url LIKE '%/index.html'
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
    facts: AuditFacts | None


class _Problem(NamedTuple):
    rule: str
    detail: str
    way: int = 0  # The links whose pages hold it. With none, the page itself does.
    value: float = 0
    fragment: str = ""
    holders: int = 1


def has_work(db: sqlite3.Connection) -> bool:
    tables = ("changed", "unjudged", "unjudged_groups")
    return any(db.execute(f"SELECT 1 FROM {table} LIMIT 1").fetchone() for table in tables)


def judge_all(db: sqlite3.Connection) -> None:
    """Each step is a transaction that leaves the rest noted, so a kill loses no work."""
    while has_work(db):
        with writing(db):
            db.execute(_SPREAD)
            db.execute(_FOLDERS)
            db.execute("DELETE FROM changed")
            for (number,) in db.execute("SELECT node FROM unjudged LIMIT ?", (_NODES_PER_COMMIT,)).fetchall():
                _judge(db, number)
            for group in db.execute("SELECT * FROM unjudged_groups LIMIT ?", (3 * _NODES_PER_COMMIT,)).fetchall():
                _judge_group(db, *group)


def _judge_group(db: sqlite3.Connection, key: int, rule: str, detail: str) -> None:
    db.execute("DELETE FROM findings WHERE owner = ?", (key,))
    db.execute(
        "INSERT INTO findings SELECT ?, 0, MIN(url), '', key, ?, 0, COUNT(*) FROM alike WHERE key = ? "
        "GROUP BY key HAVING MIN(variant) <> MAX(variant)",
        (rule, detail, key),
    )
    db.execute("DELETE FROM unjudged_groups WHERE key = ?", (key,))


def _judge(db: sqlite3.Connection, number: int) -> None:
    node = _node(db, "id", number)
    chain = [node]
    while (facts := chain[-1].facts) and facts.location and len(chain) <= _LONGEST_CHAIN:
        chain.append(_node(db, "url", facts.location))
    rows = []
    for found in (*_of_link(chain), *_of_anchors(db, chain), *_of_page(db, node)):
        holders = found.holders
        if found.way:
            sql = "SELECT COUNT(*) FROM links WHERE target = ? AND way & ?"
            holders = db.execute(sql, (number, found.way)).fetchone()[0]
        if holders or (node.facts and node.facts.is_seed and found.way == Way.HELD and found.rule != "redirect-chain"):
            rows.append((found.rule, found.value, node.url, found.fragment, number, found.detail, found.way, holders))
    db.execute("DELETE FROM findings WHERE owner = ?", (number,))
    db.executemany("INSERT INTO findings VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)
    db.execute("DELETE FROM unjudged WHERE node = ?", (number,))


def _node(db: sqlite3.Connection, column: str, value: object) -> _Node:
    row = db.execute(f"SELECT id, url, depth, size, facts FROM nodes WHERE {column} = ?", (value,)).fetchone()
    return _Node(row[0], row[1], row[2], row[3], unpacked(row[4]))


def _of_link(chain: list[_Node]) -> Iterator[_Problem]:
    """These count only if some page refers to the URL."""
    first = chain[0]
    last = chain[-1]
    held = Way.HELD.value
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
    elif not facts or not facts.status:
        yield _Problem(UNCHECKED, arrival + (facts.outcome if facts else "not fetched"), held)
    if chain[1:] and first.facts and not first.facts.is_outside:
        yield _Problem("redirect-chain", f"{plural(len(chain) - 1, 'redirect')} to {last.url}", held, len(chain) - 1)
    if facts and facts.status:
        library = facts.faults.get("outdated-library")
    else:
        library = libraries.outdated(last.url) if libraries.is_script(last.url, None) else None
    if library:
        yield _Problem("outdated-library", library, Way.ASSET.value)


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
    return "unverified-link" if facts.status == 429 else "broken-link", detail


def _of_anchors(db: sqlite3.Connection, chain: list[_Node]) -> Iterator[_Problem]:
    sql = "SELECT fragment, COUNT(*) FROM places WHERE target = ? GROUP BY fragment"
    wanted = db.execute(sql, (chain[0].id,)).fetchall()
    if not wanted or any(each.facts and (each.facts.sets_fragment or each.facts.is_soft_404) for each in chain):
        return
    (packed,) = db.execute("SELECT anchors FROM contents WHERE node = ?", (chain[-1].id,)).fetchone() or (None,)
    if packed is None:
        return
    anchors = {packed[start : start + 8] for start in range(0, len(packed), 8)}
    detail = "no such id or name" + (f" on {chain[-1].url}" if chain[1:] else "")
    for fragment, holders in wanted:
        if anchors.isdisjoint(map(short_hash, spellings(fragment))):
            yield _Problem("broken-anchor", detail, fragment=fragment, holders=holders)


def _of_page(db: sqlite3.Connection, node: _Node) -> Iterator[_Problem]:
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
    if facts.is_indexable and node.depth and not _is_reached(db, node):
        yield _Problem("orphan-page", "listed in a sitemap only", Way.SITEMAP.value)


def _is_reached(db: sqlite3.Connection, node: _Node) -> bool:
    """A depth never grows, so it does not show that the last link to a page has gone."""
    sql = "SELECT 1 FROM links WHERE target = ? AND way & ? LIMIT 1"
    if node.depth < UNLINKED and db.execute(sql, (node.id, (Way.LINK | Way.REDIRECT).value)).fetchone():
        return True
    # Links may lead to a copy, such as index.html for its folder, or one that names this page as canonical.
    index = node.url + "index.html" if node.url.endswith("/") else node.url.removesuffix("index.html")
    copies = (
        "SELECT 1 FROM nodes WHERE depth < ?1 AND id <> ?2 AND "
        "(url = ?3 OR id IN (SELECT source FROM links WHERE target = ?2 AND way & ?4))"
    )
    return bool(db.execute(copies, (UNLINKED, node.id, index, Way.HINT.value)).fetchone())
