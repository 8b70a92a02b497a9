"""Asking for an asset as its page would. Servers guard pictures by Referer, and choose a format by Accept."""

from rorqual.model.records import Entry
from rorqual.model.vocabulary import Reason, Role

# No newer format is named, or `photo.jpg` would be archived as WebP.
_ACCEPT_PICTURE = "image/*,*/*;q=0.8"
_ACCEPT_BY_ENDING = {
    **dict.fromkeys(("png", "jpg", "jpeg", "gif", "webp", "avif", "svg", "ico", "bmp"), _ACCEPT_PICTURE),
    **dict.fromkeys(("js", "mjs", "json"), "*/*"),
    "css": "text/css,*/*;q=0.1",
}
_ACCEPT_ANY_ASSET = "image/*,text/css,*/*;q=0.8"


def accept_as_asset(entry: Entry) -> str | None:
    """None unless it is an asset. A picture that is both shown and linked to has the role of a page, and counts too."""
    accept = _ACCEPT_BY_ENDING.get(entry.url.partition("?")[0].rpartition(".")[2].lower())
    if entry.role == Role.ASSET:
        return None if entry.reason == Reason.OUTSIDE else accept or _ACCEPT_ANY_ASSET
    return accept if accept is _ACCEPT_PICTURE and entry.role == Role.PAGE and entry.depth else None
