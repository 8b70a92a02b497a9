"""The links and titles of FTP listings, gopher menus, and news.

Their URLs tell them apart, as other tools archive them without a type. `fetch.protocols` fetches them, and `read.text`
gives their text. This imports none of the other packages of `read`.
"""

from rorqual.model.records import Reading
from rorqual.policy.schemes import NewsKind, is_index, is_web, news_target, path_of
from rorqual.read.document import Document
from rorqual.read.protocols import article, ftp, gopher, news
from rorqual.read.protocols.listing import Listing, decoded
from rorqual.read.references import one_line


def has_own_form(url: str) -> bool:
    """Whether it is a listing or a news article. Any other file is read like one from the Web."""
    return not is_web(url) and (is_index(url) or url.startswith("nntp:"))


def read(document: Document) -> Reading:
    if not is_index(document.url):
        return article.read(document)
    listing = listing_of(document)
    linker = document.linker()
    for _, target in listing.lines:
        if target:
            linker.add(target)
        if linker.overflowed:
            break
    return Reading(linker.links, one_line(listing.title), problem="too-many-links" if linker.overflowed else None)


def file_title(url: str) -> str | None:
    """For a file that gives itself none."""
    path = path_of(url)[url.startswith("gopher:") :]
    return one_line(decoded(path.rpartition(b"/")[2]))


def listing_of(document: Document) -> Listing:
    url = document.url
    body = document.body
    if url.startswith("ftp:"):
        return ftp.listing(url, body)
    if url.startswith("gopher:"):
        return gopher.menu(url, body)
    return news.groups(url, body) if news_target(url).kind == NewsKind.GROUPS else news.overview(url, body)
