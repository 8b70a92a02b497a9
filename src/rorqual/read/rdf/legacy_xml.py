"""Respelling RDF/XML that Oxigraph refuses: entities in single quotes, attributes without a namespace, a relative
`xml:base`, and blank nodes whose labels are no XML names.
"""

import itertools
import re
from collections.abc import Callable

from rorqual.read.rdf.terms import RDF, join
from rorqual.read.streams import Blocks, after

_MAX_TOKEN = 16 * 2**20
_LONGEST_CUT_TAG = 2**16
_SINGLE_QUOTED = re.compile(rb"(<!ENTITY\s++[^\s>]++\s++)'([^']*+)'")
_SIGN = re.compile(rb"""\s(?:about|ID|resource|parseType)\s*+=\s*+["']""")
_RELATIVE_BASE = re.compile(rb"""\sxml:base\s*+=\s*+["'](?!&|[a-zA-Z][\w+.-]*+:)""")
_PREFIX = re.compile(rb"""xmlns:([\w.-]++)\s*+=\s*+["']%b["']""" % re.escape(RDF.encode()))
_TOKEN = re.compile(
    rb"""[^<]++|<!--.*?-->|<!\[CDATA\[.*?\]\]>|<\?.*?\?>|<(?!!--|!\[|\?)(?:[^"'<>]++|"[^"]*+"|'[^']*+')*+(?:>|(?=<))""",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(rb"""(?<=\s)([^\s=]++)\s*+=\s*+("[^"]*+"|'[^']*+')""")
_ODD_NODE_ID = re.compile(rb""":nodeID\s*+=\s*+["'](?![A-Za-z_][\w-]*+["'])""")
_MARKUP = re.compile(
    rb"""<!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:\]\]>|\Z)|<(?:[^"'<>]++|"[^"<]*+"|'[^'<]*+')*+""", re.DOTALL
)
_UNQUALIFIED = (b"about", b"ID", b"resource", b"parseType", b"type")  # As RDF/XML's section 6.1.4 allows.


def respelt(prolog: bytes, blocks: Blocks, base: str) -> Blocks:
    """`prolog` is how `blocks` begin. Only a file that shows the need there pays for a look at each tag."""
    declarations = list(_SINGLE_QUOTED.finditer(prolog))
    if declarations:
        end = declarations[-1].end()
        start = _SINGLE_QUOTED.sub(
            lambda found: b'%b"%b"' % (found[1], found[2].replace(b'"', b"&quot;")), prolog[:end]
        )
        blocks = itertools.chain([start], after(end, blocks))
    blocks = _with_node_names(blocks)
    if _RELATIVE_BASE.search(prolog):
        blocks = _by_token(blocks, _Bases(base).token)
    if not _SIGN.search(prolog):
        return blocks
    declared = _PREFIX.search(prolog)
    return _by_token(blocks, _Qualifier(declared[1] if declared else None).token)


def _with_node_names(blocks: Blocks) -> Blocks:
    """The first such label may come anywhere, so each block is searched, with a tag that it cuts left for the next."""
    pending = b""
    for block in blocks:
        pending += block
        cut = pending.rfind(b"<", -_LONGEST_CUT_TAG)
        end = len(pending) if cut < 0 or b">" in pending[cut:] else cut
        yield _renamed(pending[:end])
        pending = pending[end:]
    yield _renamed(pending)


def _renamed(text: bytes) -> bytes:
    def in_markup(markup: re.Match[bytes]) -> bytes:
        return markup[0] if markup[0].startswith(b"<!") else _ATTRIBUTE.sub(in_attribute, markup[0])

    def in_attribute(found: re.Match[bytes]) -> bytes:
        is_odd = _ODD_NODE_ID.search(found[0]) and found[1].endswith(b":nodeID")
        return b'%b="label-%b"' % (found[1], found[2][1:-1].hex().encode()) if is_odd else found[0]

    return _MARKUP.sub(in_markup, text) if _ODD_NODE_ID.search(text) else text


def _by_token(blocks: Blocks, respell: Callable[[bytes], bytes]) -> Blocks:
    pending = b""
    for block in blocks:
        pending += block
        position = 0
        parts = []
        while token := _TOKEN.match(pending, position):
            parts.append(respell(token[0]))
            position = token.end()
        pending = pending[position:]
        yield b"".join(parts)
        if len(pending) > _MAX_TOKEN:
            raise SyntaxError(f"a tag or a comment is longer than {_MAX_TOKEN:,} bytes")
    yield pending


class _Bases:
    def __init__(self, url: str) -> None:
        self._bases = [url.replace("&", "&amp;")]  # Of the document, and of each open element.

    def token(self, token: bytes) -> bytes:
        if token.startswith(b"</") and len(self._bases) > 1:
            self._bases.pop()
        if not token.startswith(b"<") or token.startswith((b"</", b"<!", b"<?")):
            return token
        self._bases.append(self._bases[-1])
        token = _ATTRIBUTE.sub(self._attribute, token)
        if token.endswith(b"/>"):
            self._bases.pop()
        return token

    def _attribute(self, found: re.Match[bytes]) -> bytes:
        if found[1] != b"xml:base":
            return found[0]
        written = found[2][1:-1].decode(errors="replace")
        self._bases[-1] = written if written.startswith("&") else join(self._bases[-1], written)  # `&` is an entity.
        return b'xml:base="%b"' % self._bases[-1].replace('"', "%22").encode()


class _Qualifier:
    def __init__(self, prefix: bytes | None) -> None:
        self._prefix = prefix or b"rdf"
        self._declaration = b"" if prefix else b' xmlns:rdf="%b"' % RDF.encode()
        self._literal_depth = 0  # The tags inside an XML literal are its text.

    def token(self, token: bytes) -> bytes:
        if not token.startswith(b"<") or token.startswith((b"<!", b"<?")):
            return token
        if token.startswith(b"</"):
            step = -1
        elif token.endswith(b"/>"):
            step = 0
        else:
            step = 1
        if self._literal_depth:
            self._literal_depth += step
            return token
        for name, value in _ATTRIBUTE.findall(token):
            if name.endswith(b"parseType") and value[1:-1] not in (b"Resource", b"Collection", b"Triple"):
                self._literal_depth = step
        token = _ATTRIBUTE.sub(self._attribute, token)
        declaration = self._declaration
        self._declaration = b""  # On the root alone.
        return re.sub(rb"^<[^\s/>]++", lambda name: name[0] + declaration, token) if declaration else token

    def _attribute(self, found: re.Match[bytes]) -> bytes:
        return self._prefix + b":" + found[0] if found[1] in _UNQUALIFIED else found[0]
