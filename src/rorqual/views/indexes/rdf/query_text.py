"""Judging a query's text before it meets the store, and saying plainly what is wrong with it."""

import bisect
import itertools
import re
import secrets
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from pyoxigraph import Store

from rorqual.model.errors import UsageError
from rorqual.read.rdf.rdfa_names import WELL_KNOWN

MAX_NESTING = 200

_EXAMPLE = "SELECT * WHERE { ?s ?p ?o } LIMIT 10"
_EMPTY = f"The query is empty; try {_EXAMPLE}."
_READ_ONLY = "The query cannot run: it is an update, and the collection is read only; use SELECT, ASK or CONSTRUCT."
_MOST_PREFIXES = 5

_IRI = r"<[^<>\"\s]*+>"
# Where a word is no syntax: IRIs, strings, comments and escaped characters.
_QUOTED = re.compile(
    rf"""{_IRI}|("{{3}}|'{{3}}|"|')(?:\\.|(?!\1)[^\\])*+\1|#[^\n\r]*+|\\.""",
    re.DOTALL,
)
_TOKEN = re.compile(rf"(?:(?!#)(?:{_QUOTED.pattern})|[^\s#{{}}(),;])+|#[^\n\r]*+|\S", re.DOTALL)
_PREFIXED = re.compile(r"(?<![\w?$:%-])((?:[^\W\d_][\w.-]{0,200}+)?):((?:[\w:%-]|\.(?=[\w:%-]))*+)")
_GAP = " " * 24 + "\n"  # Wider than any keyword.
_PROLOGUE = re.compile(rf"(?i)(?:\s*+(?:base|prefix\s*+[\w.-]*+:)\s*+{_IRI})*+\s*+")
_UPDATE = re.compile(r"(?i)(?:insert|delete|load|clear|drop|create|add|move|copy|with)\b")
_FROM = re.compile(rf"(?i)(?<![\w?$:@.-])from(?:\s++|(?=<))(named(?:\s++|(?=<)))?(?:{_IRI}|[\w.-]*+:[\w.:%-]*+)")


class WrittenIri(NamedTuple):
    iri: str
    start: int  # Where its beginning is written, which for a prefixed name is in the declaration.


def check(sparql: str) -> None:
    """Raises UsageError unless this is a query that can be answered from the collection alone."""
    steps = (1 if bracket in "{([" else -1 for bracket in re.findall(r"[][{}()]", _bare(sparql)))
    if max(itertools.accumulate(steps), default=0) > MAX_NESTING:  # The parser would overflow its stack.
        raise UsageError(f"The query's brackets nest more than {MAX_NESTING} deep; simplify it.")
    if _syntax_error(sparql) is None:
        return
    if all(token[0].startswith("#") for token in _TOKEN.finditer(sparql)):
        raise UsageError(_EMPTY.replace("is empty", "is empty but for comments") if sparql.strip() else _EMPTY)
    if mistake := _common_mistake(sparql):
        raise UsageError(mistake)
    if re.search(r"(?i)(?<![\w?$:-])service\b(?!:)", _bare(sparql)):
        raise UsageError("A query cannot use SERVICE, as it reads the collection only.")
    problem = _where_it_fails(sparql)
    if re.search("service", sparql, re.IGNORECASE):
        raise UsageError(f"A query cannot use SERVICE, as it reads the collection only. If it has none: {problem}")
    raise UsageError(f"The query has a mistake: {problem}")


def merging_clauses(sparql: str) -> tuple[str, str] | None:
    """The prologue and the FROM clauses of a query that makes its default graph of several graphs."""
    bare = _bare(sparql)
    clauses = list(_FROM.finditer(bare))
    prologue = _PROLOGUE.match(bare)
    if prologue and sum(not clause[1] for clause in clauses) > 1:
        return sparql[: prologue.end()], "\n".join(sparql[slice(*clause.span())] for clause in clauses)
    return None


def iris_in(sparql: str) -> Iterator[WrittenIri]:
    """Each IRI of a sound query, whether written out or prefixed."""
    bare = _bare(sparql)
    declarations = {each[1]: each.span(2) for each in re.finditer(rf"(?i)\bprefix\s*+([\w.-]*+):\s*+({_IRI})", bare)}
    prologue = _PROLOGUE.match(bare)
    start = prologue.end() if prologue else 0
    for iri in re.compile(_IRI).finditer(bare, start):
        yield WrittenIri(sparql[iri.start() + 1 : iri.end() - 1], iri.start() + 1)
    for name in _PREFIXED.finditer(bare, start):
        if span := declarations.get(name[1]):
            yield WrittenIri(sparql[span[0] + 1 : span[1] - 1] + name[2], span[0] + 1)


def _bare(sparql: str) -> str:
    """The query with what it quotes blanked out, and all else in its place."""

    def blank(quoted: re.Match[str]) -> str:
        start = quoted[0][0]
        length = len(quoted[0])
        return f"<{'_' * (length - 2)}>" if start == "<" else ("_" if start == "\\" else " ") * length

    return _QUOTED.sub(blank, sparql)


def _common_mistake(sparql: str) -> str | None:
    bare = _bare(sparql)
    if odd := re.search(r"[^\S \t\r\n]|[\u200b\u2060\ufeff“”‘’]", bare):  # noqa: RUF001
        name = unicodedata.name(odd[0], "control character").lower()
        line = bare.count("\n", 0, odd.start()) + 1
        return f"The query's line {line} has a {name} (U+{ord(odd[0]):04X}), as text from a web page may; retype it."
    prologue = _PROLOGUE.match(bare)
    if prologue and _UPDATE.match(bare, prologue.end()):
        return _READ_ONLY
    if prologue and prologue.end() == len(bare) and bare.strip():
        return f"The query has only declarations; go on with a question, such as {_EXAMPLE}."
    if url := re.search(r"(?<![\w:])https?://", bare):
        line = bare.count("\n", 0, url.start()) + 1
        word = sparql[url.start() :].split()[0][:80]
        return f"The query has a mistake: in line {line}, `{word}` needs < and > around it."
    declared = set(re.findall(r"(?i)\bprefix\s*+([\w.-]*+):", bare))
    used = dict.fromkeys(name[1] for name in _PREFIXED.finditer(bare))
    # The keyword needs no space after it.
    missing = [prefix for prefix in used if not {prefix, re.sub(r"(?i)^service", "", prefix)} & declared]
    return _undeclared(missing[:_MOST_PREFIXES]) if missing else None


def _undeclared(prefixes: list[str]) -> str:
    names = " and ".join(f"{prefix[:40]}:" for prefix in prefixes)
    lines = " ".join(
        f"PREFIX {prefix[:40]}: <{WELL_KNOWN.get(prefix, 'the IRI that it stands for')}>" for prefix in prefixes
    )
    subject = f"prefix {names} is" if len(prefixes) == 1 else f"prefixes {names} are"
    return f"The {subject} not declared; start the query with {lines}."


def _where_it_fails(sparql: str) -> str:
    """Oxigraph names the furthest place that it tried, which may be words later. So each token gets a wide line."""
    tokens = [token for token in _TOKEN.finditer(sparql) if not token[0].startswith("#")]
    error = _syntax_error("".join(token[0] + _GAP for token in tokens)) or ""
    if "variable that is unbound" in error:
        return "it selects a variable that it neither groups by nor aggregates; add that to GROUP BY."
    if relative := re.search("IRI parsing failed", error) and re.search(r"<(?![a-zA-Z][\w+.-]*:)[^<>\s]*>", sparql):
        return f"{relative[0][:80]} is not a whole IRI; write it out, or start with BASE <IRI>."
    if reason := re.search(r"(?:expected|one of|,) ([A-Z]\w*+ [a-zA-Z]++ [^,]++)", error):
        return f"{reason[1]}."
    place = re.match(r"error at (\d+):", error)
    last_lines = list(itertools.accumulate(token[0].count("\n") + 1 for token in tokens))
    index = bisect.bisect_left(last_lines, int(place[1])) if place else len(tokens)
    if index == len(tokens):
        return "it ends too soon; close each bracket and quote, and finish its last clause."
    start = tokens[index].start()
    word = tokens[index][0][:40]
    before = " ".join(sparql[max(0, start - 200) : start].split()[-5:])[-60:]
    line = sparql.count("\n", 0, start) + 1
    if not before:
        return f"it starts with `{word}`, not with PREFIX, SELECT, ASK, CONSTRUCT or DESCRIBE."
    return f"in line {line}, `{word}` cannot follow `{before}`."


def _without(keyword: str, sparql: str) -> str:
    """The query with a word garbled wherever it stands. It still parses unless that word was a keyword."""
    spelt_out = re.sub(r"\\(?:u|U0000)00([4-7][0-9a-fA-F])", _letter, sparql)
    return re.sub(keyword, f"x{secrets.token_hex(4)}", spelt_out, flags=re.IGNORECASE)


def _letter(escape: re.Match[str]) -> str:
    character = chr(int(escape[1], 16))
    return character if character.isalpha() else escape[0]


def _syntax_error(sparql: str) -> str | None:
    """SERVICE is one, as Oxigraph would send its request itself, past robots.txt and the guard on addresses."""
    try:
        Store().query(_without("service", sparql))
    except SyntaxError as error:
        return str(error)
    except RuntimeError:
        pass  # It parses. The real run names what cannot be evaluated, as the user spelt it.
    return None
