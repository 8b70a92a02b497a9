"""What each HTML and SVG element refers to."""

from collections.abc import Iterator, Mapping

from rorqual.model.vocabulary import LinkKind
from rorqual.policy import actions
from rorqual.read import css, javascript
from rorqual.read.html.lazy import lazy_source, lazy_source_set
from rorqual.read.references import Reference, label, refresh, relation, srcset

# The picture that other sites show beside a link to the page. Its name is the `rel` of its reference.
PREVIEWS = {"og:image", "og:image:url", "og:image:secure_url", "twitter:image", "twitter:image:src"}

_SVG_HREF = ("href", "xlink:href")
_ASSETS = {
    "image": ("src", *_SVG_HREF),
    "script": ("src", *_SVG_HREF),
    "use": _SVG_HREF,
    "feimage": _SVG_HREF,
    "video": ("src", "poster"),
    "object": ("data",),
    **dict.fromkeys(("img", "audio", "source", "track", "embed"), ("src",)),
    **dict.fromkeys(("body", "table", "thead", "tbody", "tfoot", "tr", "td", "th"), ("background",)),
}
_SOURCE_SETS = {"img": ("srcset",), "source": ("srcset",), "link": ("imagesrcset",)}


def element_references(name: str, attributes: Mapping[str, str], content: str = "") -> Iterator[Reference]:
    get = attributes.get
    if name in ("a", "area"):
        if href := get("href") or get("xlink:href"):
            sign = actions.sign_in_markup(attributes)
            rel = f"{actions.ACTS}{sign} {get('rel', '')}" if sign else get("rel", "")
            yield Reference(href, LinkKind.LINK, label(rel), label(get("hreflang", "")))
    elif name == "link":
        if href := get("href"):
            yield from relation(href, get("rel", ""), get("hreflang", ""))
    elif name in ("frame", "iframe"):
        if source := get("src"):
            yield Reference(source)
    elif name == "input":
        if get("type", "").lower() == "image" and (source := get("src")):
            yield Reference(source, LinkKind.ASSET)
    elif name == "meta":
        if get("http-equiv", "").strip().lower() == "refresh":
            yield from refresh(get("content", ""))
        elif (named := label(get("property") or get("name", ""))) in PREVIEWS and get("content", "").strip():
            yield Reference(attributes["content"], LinkKind.ASSET, named)
    elif name == "script":
        if content and "src" not in attributes:
            yield from javascript.inline_references(get("type", ""), content)
    elif name == "style":
        yield from css.references(content)
    for attribute in _ASSETS.get(name, ()):
        if source := get(attribute):
            yield Reference(source, LinkKind.ASSET)
    for attribute in _SOURCE_SETS.get(name, ()):
        yield from srcset(get(attribute, ""))
    if name in ("img", "source"):
        if lazy := lazy_source(attributes):
            yield Reference(lazy, LinkKind.ASSET)
        if lazy := lazy_source_set(attributes):
            yield from srcset(lazy)
    if style := get("style"):
        yield from css.references(style)
