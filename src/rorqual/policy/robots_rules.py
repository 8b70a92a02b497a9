"""The Allow and Disallow lines of one robots.txt, and which of them decides for a path (RFC 9309, 2.2.2)."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Iterable
from urllib.parse import quote_from_bytes

_PLAIN = re.compile(r"[A-Za-z0-9._~/?:@!&()+,;=\[\]-]*")
_PLAIN_RULE = re.compile(rb"[A-Za-z0-9._~/?:@!&()+,;=\[\]*-]*\$?")
_ESCAPE = re.compile(r"%([0-9A-Fa-f]{2})")
_UNRESERVED = re.compile(r"[A-Za-z0-9._~-]")
_LONGEST_SHOWN = 300


class Rules:
    """A worker holds thousands of these and asks one for every URL, so a rule is little more than its text.

    A rule's weight is twice its length, and one more if it allows: the longest match decides, and Allow wins a tie.
    """

    __slots__ = ("_parents", "_patterns", "_prefixes", "_weights", "_written")

    def __init__(self, lines: Iterable[tuple[bool, bytes]]) -> None:
        """Each line says whether it allows, and what."""
        weights: dict[str, int] = {}
        self._written: dict[str, bytes] = {}  # Where that differs from the form that is matched.
        for allows, value in lines:
            rule = _normal_rule(value)
            weight = 2 * len(rule) + allows
            for spelling in _spellings(rule):
                if weight > weights.get(spelling, 0):
                    weights[spelling] = weight
                    if spelling.encode() != value:
                        self._written[spelling] = value[:_LONGEST_SHOWN]
        # Each with its longest literal piece, which tells quickly that it cannot match.
        patterns = [
            (weight, max(rule.removesuffix("$").split("*"), key=len), rule)
            for rule, weight in weights.items()
            if _is_pattern(rule)
        ]
        self._patterns = tuple(sorted(patterns, reverse=True))
        self._prefixes = tuple(sorted(rule for rule in weights if not _is_pattern(rule)))
        self._weights = array("i", map(weights.__getitem__, self._prefixes))
        self._parents = array("i")  # For each prefix, the index of the longest other one that it starts with.
        for index, prefix in enumerate(self._prefixes):
            self._parents.append(self._longest_prefix(prefix, index - 1))

    def against(self, target: str) -> str | None:
        """The line that disallows this path and query, if one does."""
        if not _PLAIN.fullmatch(target):
            target = _normalise(target.encode())
        index = self._longest_prefix(target, bisect_right(self._prefixes, target) - 1)
        best, rule = (self._weights[index], self._prefixes[index]) if index >= 0 else (1, "")
        for weight, piece, pattern in self._patterns:
            if piece in target and weight > best and _matches(pattern, target):
                best = weight
                rule = pattern
                break
        if best % 2:
            return None
        written = self._written.get(rule)
        return f"Disallow: {written.decode(errors='replace') if written else rule[:_LONGEST_SHOWN]}"

    def _longest_prefix(self, text: str, index: int) -> int:
        """Whatever `text` starts with, its neighbour in sorted order, at `index`, starts with too. -1 for none."""
        while index >= 0 and not text.startswith(self._prefixes[index]):
            index = self._parents[index]
        return index


def _is_pattern(rule: str) -> bool:
    return "*" in rule or rule.endswith("$")


def _matches(pattern: str, target: str) -> bool:
    """Without the backtracking of a regular expression, which a few wildcards make endless."""
    first, *rest = pattern.removesuffix("$").split("*")
    is_anchored = pattern.endswith("$")
    position = len(first)
    if not rest or not target.startswith(first):
        return target == first
    for piece in rest[:-1] if is_anchored else rest:
        position = target.find(piece, position)
        if position < 0:
            return False
        position += len(piece)
    return not is_anchored or target.endswith(rest[-1], position)


def _normal_rule(value: bytes) -> str:
    if _PLAIN_RULE.fullmatch(value) and b"**" not in value:
        return value.decode()
    return "*".join(map(_normalise, re.split(rb"\*+", value.removesuffix(b"$")))) + "$" * value.endswith(b"$")


def _spellings(rule: str) -> Iterable[str]:
    """In a query, `https://a` and `https%3A%2F%2Fa` are the same, as the RFC's own example has it."""
    if "?" not in rule:
        return (rule,)
    path, _, query = rule.partition("?")
    others = query.replace(":", "%3A").replace("/", "%2F"), query.replace("%3A", ":").replace("%2F", "/")
    return {rule, *(f"{path}?{other}" for other in others)}


def _normalise(path: bytes) -> str:
    """One spelling for each octet. A literal `*` or `$` is escaped, as a rule must write it."""
    return _ESCAPE.sub(_respell, quote_from_bytes(path, "/?:@!&()+,;=%[]"))


def _respell(escape: re.Match[str]) -> str:
    character = chr(int(escape[1], 16))
    return character if _UNRESERVED.match(character) else escape[0].upper()
