"""Links whose label is a command, such as "Log out", though their address says nothing."""

import re
from collections.abc import Iterator
from operator import attrgetter

from rorqual.model.records import Link
from rorqual.model.vocabulary import LinkKind
from rorqual.policy import actions
from rorqual.policy.action_words import LABEL_STARTS
from rorqual.read import kernel
from rorqual.read.html import tokenizer
from rorqual.read.references import Linker

# Nearly every anchor is passed over within the search, since its text starts as no command does.
_OTHER_TEXT = rf"(?:\s++|<(?!/?[aA][\s>])[^<>]{{1,300}}+>){{0,12}}+(?!(?i:{LABEL_STARTS}))\w{{3}}"
# A label is short, so a search that finds no end tag soon gives up.
_CONTENT = rf"(?!{_OTHER_TEXT})((?:[^<]{{1,300}}+|<(?!/?[aA][\s>])){{0,12}}+)</[aA]>"
_ANCHOR = rf"(<[aA][{tokenizer.SPACE}][^<>]{{5,2000}}+>){_CONTENT}".encode()
_TAG_WITH_QUERY = rf"<[aA][{tokenizer.SPACE}][^<>?]{{5,2000}}+\?[^<>]{{0,2000}}+>"
_ANCHOR_WITH_QUERY = f"({_TAG_WITH_QUERY}){_CONTENT}".encode()
_TAG = re.compile(r"<[^<>]*+>")
_NAMED = re.compile(r"""=(?:(?<=\btitle=)|(?<=\balt=)|(?<=\baria-label=))["']([^"'<>]{1,40})["']""")
_TARGET = attrgetter("target")
_LONGEST = 40


def with_commands_marked(
    links: tuple[Link, ...], page: bytes, linker: Linker, *, is_logged_in: bool
) -> tuple[Link, ...]:
    """A visitor without a login can do little harm by an address that has no query, which saves reading most pages."""
    if not (is_logged_in or "?" in "".join(map(_TARGET, links))):
        return links
    signs = {
        link.target: command
        for href, command in _labelled_as_commands(page, _ANCHOR if is_logged_in else _ANCHOR_WITH_QUERY)
        if (link := linker.link_for(href)) and actions.obeys_label(link.target, command, is_logged_in=is_logged_in)
    }
    if not signs:
        return links
    return tuple(_marked(link, signs[link.target]) if link.target in signs else link for link in links)


def _labelled_as_commands(page: bytes, anchor: bytes) -> Iterator[tuple[str, str]]:
    for tag, content in dict.fromkeys(_anchors_in(page, anchor)):
        inner = content.decode(errors="replace")
        text = (_TAG.sub(" ", inner) if "<" in inner else inner).strip()
        if len(text) > _LONGEST:
            continue
        source = tag.decode(errors="replace")
        labels = [text] if text[1:].strip() else _NAMED.findall(source + inner)  # An icon has its label elsewhere.
        command = next(filter(None, (actions.command_in(tokenizer.unescape(label)) for label in labels)), None)
        if command and (href := _href_of(source)):
            yield href, command


def _anchors_in(page: bytes, anchor: bytes) -> list[tuple[bytes, ...]]:
    if not kernel.is_in_use or anchor is not _ANCHOR_WITH_QUERY:
        return re.findall(anchor, page)
    content_at = re.compile(_CONTENT.encode()).match
    tags = kernel.native.anchors_with_query(page)
    return [(page[start:end], content[1]) for start, end in tags if (content := content_at(page, end))]


def _href_of(source: str) -> str | None:
    token = re.match(tokenizer.TOKEN, source)
    return tokenizer.parse_tag(source)[1].get("href") if token and token["close"] else None


def _marked(link: Link, command: str) -> Link:
    if link.kind != LinkKind.LINK or actions.ACTS in link.rel:
        return link
    return link._replace(rel=f"{actions.ACTS}label={command} {link.rel}".strip())
