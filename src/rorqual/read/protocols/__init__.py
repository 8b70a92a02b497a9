"""FTP listings, gopher menus, and news. Their URLs tell them apart, as other tools archive them without a type."""

from rorqual.model.records import Content, Reading
from rorqual.policy.schemes import is_index, is_web, news_target, path_of
from rorqual.read.document import Document
from rorqual.read.protocols import article, ftp, gopher, news
from rorqual.read.protocols.listing import Listing, decoded
from rorqual.read.references import one_line


def has_own_form(url: str) -> bool:
    """Whether it is read here. A file is read like one from the Web."""
    return not is_web(url) and (is_index(url) or url.startswith("nntp:"))


def read(document: Document) -> Reading:
    if not is_index(document.url):
        return article.read(document)
    index = _index(document)
    linker = document.linker()
    for _, target in index.lines:
        if target:
            linker.add(target)
        if linker.overflowed:
            break
    return Reading(linker.links, one_line(index.title), problem="too-many-links" if linker.overflowed else None)


def content(document: Document) -> Content:
    if not is_index(document.url):
        return article.content(document)
    index = _index(document)
    linker = document.linker()
    texts = []
    anchors = list[tuple[str, str]]()
    for text, target in index.lines:
        texts += [text] if text else []
        if text and target and len(anchors) < document.settings.max_links and (link := linker.link_for(target)):
            anchors.append((link.target, text))
    return Content("\n".join(texts), one_line(index.title), (), tuple(anchors))


def file_title(url: str) -> str | None:
    """For a file that gives itself none."""
    path = path_of(url)[url.startswith("gopher:") :]
    return one_line(decoded(path.rpartition(b"/")[2]))


def _index(document: Document) -> Listing:
    url = document.url
    body = document.body
    if url.startswith("ftp:"):
        return ftp.listing(url, body)
    if url.startswith("gopher:"):
        return gopher.menu(url, body)
    return news.groups(url, body) if news_target(url).kind == "groups" else news.overview(url, body)
