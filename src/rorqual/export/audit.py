"""An audit as text, JSON, a table, JUnit XML or one HTML file. Each is written as the findings are read."""

import dataclasses
import html
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import TextIO

from rorqual.export.rows import to_json
from rorqual.export.tables.columns import Scalar
from rorqual.export.tables.writing import write_rows
from rorqual.model.text import plural, printable
from rorqual.views.indexes.audit.rules import AuditSummary, Finding, is_at_least
from rorqual.views.indexes.audit.view import Audit

_COLUMNS = dict.fromkeys(("rule", "severity", "url", "detail", "page"), Scalar.TEXT)
_SHOWN_FINDINGS = 20
_SHOWN_PAGES = 3
_PAGES_IN_DOCUMENTS = 100
_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")
_HTML_HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Site audit</title>
<style>
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif; }
body { max-width: 64rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
a { color: light-dark(#0b6e8a, #5cc3e0); text-decoration: none; unicode-bidi: isolate; }
body > details { border: 1px solid #8885; border-radius: 10px; padding: .7rem 1rem; margin: .75rem 0; }
summary { cursor: pointer; }
ol { list-style: none; padding: 0; margin-bottom: 0; }
ol > li { border-top: 1px solid #8885; padding: .5rem 0; }
small { display: block; font-size: .9rem; opacity: .8; }
.error { color: light-dark(#b3261e, #ff958c); }
.warning { color: light-dark(#8a5a00, #f0c060); }
</style>
<h1>Site audit</h1>
"""


def verdict(summary: AuditSummary, *, names_flags: bool = True) -> str:
    counts = (plural(summary.errors, "error"), plural(summary.warnings, "warning"), plural(summary.notices, "notice"))
    sentences = [f"{plural(summary.pages, 'page')}: {', '.join(counts)}."]

    def add(fact: str, remedy: str) -> None:
        sentences.append(f"{fact}; {remedy}." if names_flags else f"{fact}.")

    if summary.unanswered:
        down = f"The site was down for {plural(summary.unanswered, 'URL')}, so the last good copies were checked"
        add(down, "see --rule unanswered")
    if summary.copies:
        add(f"Faults are not repeated for {_copies(summary.copies)}", "see --rule copies")
    if others := summary.unchecked - summary.unchecked_outside:
        add(f"{plural(others, 'link')} went unchecked", "see --rule unchecked")
    if summary.advice:
        add(*summary.advice.removesuffix(".").split("; "))
    if summary.damaged:
        add(f"{plural(summary.damaged, 'page')} could not be read from the archive", "see `rorqual verify`")
    if summary.queued:
        sentences.append(f"The crawl has {plural(summary.queued, 'URL')} left, so orphans were not looked for.")
    return " ".join(sentences)


def _text(audit: Audit, out: TextIO, rule: str | None, fail_on: str, *, is_download: bool = False) -> None:
    summary = audit.summary()
    is_whole = is_download or rule
    limit = None if is_whole else _SHOWN_FINDINGS
    for name, severity, meaning, count in _sections(audit, rule):
        if count:
            print(f"{severity} {name} ({count:,}): {meaning}", file=out)
            for found in audit.findings(name, limit=limit, pages=None if is_whole else _SHOWN_PAGES):
                lines = [f"  {found.url}  {_detail(found)}", *(f"      {line}" for line in _pages_with(found))]
                print(*map(printable, lines), sep="\n", file=out)
            print(f"  and {count - limit:,} more: see --rule {name}\n" if limit and count > limit else "", file=out)
    print(verdict(summary, names_flags=not is_download), file=out)


def _json(audit: Audit, out: TextIO, rule: str | None, fail_on: str) -> None:
    summary = audit.summary()
    head = {"ok": bool(summary.pages) and not summary.fails(fail_on), **dataclasses.asdict(summary)}
    out.write(to_json(head).removesuffix("}") + ', "findings": [')
    for index, found in enumerate(audit.findings(rule)):
        out.write(("," if index else "") + "\n" + to_json(vars(found)))
    out.write("]}\n")


def _table(format: str, audit: Audit, out: TextIO, rule: str | None, fail_on: str) -> None:
    rows = (
        {"rule": found.rule, "severity": found.severity, "url": found.url, "detail": found.detail, "page": page or None}
        for found in audit.findings(rule)
        for page in found.pages or [""]
    )
    write_rows(rows, _COLUMNS, out, format)


def _junit(audit: Audit, out: TextIO, rule: str | None, fail_on: str) -> None:
    """A suite for each rule. What is not grave enough to fail is skipped, and a rule that finds nothing passes."""
    out.write('<?xml version="1.0" encoding="UTF-8"?>\n<testsuites name="rorqual check">\n')
    summary = audit.summary()
    if summary.unanswered and is_at_least("error", fail_on):
        out.write('<testsuite name="site" tests="1" failures="1" errors="0"><testcase classname="site" name="answers">')
        out.write(f'<failure message="The site was down for {plural(summary.unanswered, "URL")}."/>')
        out.write("</testcase></testsuite>\n")
    if not summary.pages:
        out.write('<testsuite name="crawl" tests="1" failures="1" errors="0"><testcase classname="crawl" name="pages">')
        out.write('<failure message="There are no pages to check."/></testcase></testsuite>\n')
    for name, severity, _, count in _sections(audit, rule):
        tag = "failure" if is_at_least(severity, fail_on) else "skipped"
        failures = count if tag == "failure" else 0
        skipped = count - failures
        out.write(f'<testsuite name="{name}" tests="{count or 1}" failures="{failures}" errors="0" ')
        out.write(f'skipped="{skipped}">\n')
        for found in audit.findings(name, pages=_PAGES_IN_DOCUMENTS):
            text = "\n".join(map(_escaped, _pages_with(found)))
            out.write(f'<testcase classname="{name}" name="{_escaped(found.url)}">')
            out.write(f'<{tag} message="{_escaped(_detail(found))}">{text}</{tag}></testcase>\n')
        out.write("</testsuite>\n" if count else f'<testcase classname="{name}" name="all pages"/></testsuite>\n')
    out.write("</testsuites>\n")


def _html(audit: Audit, out: TextIO, rule: str | None, fail_on: str) -> None:
    out.write(f"{_HTML_HEAD}<p>{verdict(audit.summary(), names_flags=False)}</p>\n")
    for name, severity, meaning, count in _sections(audit, rule):
        if not count:
            continue
        out.write(f"<details{' open' if severity == 'error' and count <= _SHOWN_FINDINGS else ''}><summary>")
        out.write(f'<b class="{severity}">{plural(count, severity)}</b> · <b>{name}</b> · {meaning}</summary><ol>\n')
        for found in audit.findings(name, pages=_PAGES_IN_DOCUMENTS):
            out.write(f"<li>{_anchor(found.url)}<small>{_escaped(_detail(found))}</small>")
            if found.pages not in ([], [found.url]):
                more = found.page_count - len(found.pages)
                items = [*map(_anchor, found.pages), *([f"and {more:,} more"] if more else [])]
                out.write(f"<details{' open' if len(items) <= _SHOWN_PAGES else ''}>")
                out.write(f"<summary>On {plural(found.page_count, 'page')}</summary>")
                out.write(f"<ul><li>{'<li>'.join(items)}</ul></details>")
            out.write("</li>\n")
        out.write("</ol></details>\n")
    out.write("</html>\n")


WRITERS: dict[str, Callable[[Audit, TextIO, str | None, str], None]] = {
    "text": _text,
    "json": _json,
    **{format: partial(_table, format) for format in ("csv", "jsonl", "parquet")},
    "junit": _junit,
    "html": _html,
}
# Whoever downloads the text cannot ask for the rest of it.
DOWNLOAD_WRITERS = WRITERS | {"text": partial(_text, is_download=True)}


def _sections(audit: Audit, rule: str | None) -> Iterator[tuple[str, str, str, int]]:
    return ((each.rule, each.severity, each.meaning, each.count) for each in audit.counts(rule))


def _detail(found: Finding) -> str:
    return f"{found.detail} (also on {_copies(found.copies)})" if found.copies else found.detail


def _copies(count: int) -> str:
    return "1 copy" if count == 1 else f"{count:,} copies"


def _pages_with(found: Finding) -> list[str]:
    if found.pages == [found.url]:
        return []
    more = found.page_count - len(found.pages)
    return [*(f"on {page}" for page in found.pages), *([f"and on {more:,} more"] if more else [])]


def _escaped(text: str) -> str:
    return html.escape(_NOT_XML.sub("\ufffd", printable(text)))


def _anchor(url: str) -> str:
    """Only schemes that are crawled come here, so it cannot be a script."""
    return f'<a href="{_escaped(url)}" rel="noreferrer">{_escaped(url)}</a>'
