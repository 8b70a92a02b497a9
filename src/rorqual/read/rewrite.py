"""A page, picture or style sheet whose references lead to copies, and which runs no script.

Tags are changed in place, so all else stays as it was written. Inside SVG and MathML a browser finds tags where our
tokenizer sees raw text, a comment or a value. So none of those keeps a `<`, and it can find no tag that we did not.
"""

import html
import re
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import quote

from rorqual.model.regex import lazy_regex
from rorqual.policy.urls import origin_of, parse, resolve, without_fragment
from rorqual.read import css, encoding, references, rewrite_svg
from rorqual.read.document import Document
from rorqual.read.html import tokenizer
from rorqual.read.html.lazy import lazy_source, lazy_source_set
from rorqual.read.html.links import html_text
from rorqual.read.html.noscript import fallback_targets
from rorqual.read.response import is_html

# Where the copy of a URL is, given whether a browser loads it without a click. None if there is none.
# A fragment in the answer is that of a redirect on the way, and replaces the reference's own.
Locate = Callable[[str, bool], str | None]
LocateRoute = Callable[[str], str]  # Where a link leads whose fragment starts as a hash route does.
Load = Callable[[str], Document | None]  # The stored file at a URL.

CSS = "text/css"
SVG = "image/svg+xml"
XHTML = "application/xhtml+xml"
NOWHERE = "about:invalid"

_PLAIN = r'(?>[^<]++|</[a-z0-9]++>|<(?:span|code|p|li|div|t[dhr]|d[tdl]|em|ul|pre)(?: class="[^"<]*+")?>)++'
_END_OF_RAW = rf"</(?i:script|{'|'.join(tokenizer.RAW_TEXT)})[^>]*+>?"
_TOKEN = lazy_regex(rf"{_PLAIN}|{tokenizer.TOKEN}(?(raw)(?:{_END_OF_RAW})?)", re.ASCII)
_URLS = {"href", "src", "poster", "background", "action", "formaction", "data"}
_SOURCE_SETS = {"srcset", "imagesrcset"}
_DROPPED = {"integrity", "crossorigin", "ping", "manifest", "attributionsrc", "referrerpolicy", "xml:base"}
_KEPT_RELS = {"stylesheet", "icon", "alternate", "shortcut", "canonical", "next", "prev", "up", "index", "license"}
_KEPT_PRAGMAS = {"", "content-language", "default-style", "refresh"}
_HARMLESS = re.compile(r"(?:mailto|tel|about):")
_TAG_IN_STYLE = re.compile(r"<(?=[a-zA-Z/?]|!(?!--|\[CDATA\[))")
_PROLOG = re.compile(r"(?:\s*+<\?xml[^>]*+>)?+(?:(?:\s|<!--(?s:.*?)-->)*+<!doctype[^>]*+>)?+", re.IGNORECASE)
_SUBSET = re.compile(r"<!DOCTYPE[^\[>]{0,500}+\[([^\]]*+)\]\s*+>")
_PLAIN_ENTITY = re.compile(r"""<!ENTITY\s++([\w.-]++)\s++"([^"'<&]{0,200}+)\"""")
_PREFIXED_SCRIPT = re.compile(r":script$")
_MAX_INLINE_FRAMES = 3
_MAX_SPRITES = 500
_MAX_SPRITE_BYTES = 10**7  # Of all that one page takes in.
_OUT_OF_SIGHT = '<div aria-hidden="true" style="position:absolute;width:0;height:0;overflow:hidden">{}</div>'


class Refresh(NamedTuple):
    url: str
    address: str
    is_immediate: bool


class Rewritten(NamedTuple):
    text: str  # To be sent as UTF-8.
    media_type: str
    refresh: Refresh | None = None


def can_rewrite(media_type: str | None) -> bool:
    """Of what has no type, only the body can tell."""
    return media_type in (None, "text/html", XHTML, SVG, CSS)


def rewrite(
    document: Document,
    locate: Locate,
    *,
    head: str = "",
    in_one_window: bool = False,
    load: Load | None = None,
    locate_route: LocateRoute | None = None,
) -> Rewritten | None:
    """None if it is not of a kind that has references. `head` is put at the top of an HTML page.

    With `load`, the SVG files whose elements an HTML page uses are put at its end.
    """
    body = document.body
    kind = document.media_type
    if kind == CSS:
        text, name = css.decode(body, document.charset)
        text = re.sub(r'\A@charset "[^"]*+";', "", text)
        return Rewritten(Rewriter(document.url, name, locate, in_one_window).style(text), CSS)
    if kind == SVG:
        text, name = _svg_text(document)
    elif is_html(document):
        text, name = html_text(document)
    else:
        return None
    is_xml = kind in (SVG, XHTML)
    rewriter = Rewriter(
        document.url,
        name,
        locate,
        in_one_window,
        is_xml=is_xml,
        load=None if is_xml else load,
        locate_route=locate_route,
    )
    text = rewriter.markup(_without_own_entities(text) if is_xml else text)
    if is_xml:
        return Rewritten(text, kind or "", rewriter.refresh)
    if rewriter.sprites:
        text += _OUT_OF_SIGHT.format("".join(rewriter.sprites))
    return Rewritten(with_head(text, head), "text/html", rewriter.refresh)


def _svg_text(document: Document) -> tuple[str, str]:
    body = document.body
    name = encoding.certain_encoding(body, document.charset) or encoding.xml_encoding(body) or encoding.UTF8
    return encoding.decode(body, name), name


def with_head(text: str, head: str) -> str:
    top = prolog.end() if (prolog := _PROLOG.match(text)) else 0
    return text[:top] + head + text[top:]


class Rewriter:
    def __init__(
        self,
        url: str,
        encoding: str,
        locate: Locate,
        in_one_window: bool,
        *,
        is_xml: bool = False,
        load: Load | None = None,
        locate_route: LocateRoute | None = None,
    ) -> None:
        self._url = url
        self._base = url
        self._load = load
        self._prefixes: dict[str, str | None] = {
            url: ""
        }  # What the ids of each file begin with here. None if it is not here.
        self._sprite_bytes = 0
        self.sprites: list[str] = []
        self._encoding = encoding
        self._locate = locate
        self._locate_route = locate_route
        self._in_one_window = in_one_window
        self._is_xml = is_xml
        self._addresses: dict[tuple[str, bool], str | None] = {}
        self._level = 0
        self._fallbacks: set[str] = set()
        self.refresh: Refresh | None = None

    def markup(self, text: str) -> str:
        if not self._level and re.search("<base", text, re.IGNORECASE):
            bases = tokenizer.start_tags(text.encode(errors="replace"), "base")
            declared = next((attributes["href"] for attributes in bases if "href" in attributes), "")
            self._base = resolve(declared, self._base, self._encoding) or self._base
        if re.search("refresh", text, re.IGNORECASE):
            self._fallbacks |= fallback_targets(text.encode(errors="replace"))
        return _TOKEN.sub(self._token, text)

    def style(self, text: str) -> str:
        text = css.preprocess(text)
        parts = []
        done = 0
        for start, end, is_bare, reference in css.located(text):
            is_paint = rewrite_svg.BEFORE_PAINT.search(text, max(0, start - 40), start)
            address = (is_paint and self._element(reference.text)) or self._address(reference.text, is_embedded=True)
            if address != reference.text:
                escaped = re.sub(r"""["\\<>&\n]""", lambda mark: f"\\{ord(mark[0]):x} ", address)
                parts += [text[done:start], f'"{escaped}")' if is_bare else f'"{escaped}"']
                done = end
        return "".join([*parts, text[done:]])

    def _sheet(self, text: str) -> str:
        return self.style(text)

    def _element(self, reference: str) -> str | None:
        """A reference to an element by its file, as one within this page. None if that file cannot be taken in."""
        target, mark, fragment = reference.strip().partition("#")
        url = resolve(target, self._base, self._encoding) if target else self._url
        if not mark or not url:
            return None
        if url not in self._prefixes:
            self._prefixes[url] = self._take_in(url)
        prefix = self._prefixes[url]
        return None if prefix is None else f"#{prefix}{fragment}"

    def _take_in(self, url: str) -> str | None:
        has_room = len(self._prefixes) <= _MAX_SPRITES and self._sprite_bytes < _MAX_SPRITE_BYTES
        is_own = url.startswith(origin_of(self._url) + "/")
        sprite = self._load(url) if self._load and has_room and is_own and not self._level else None
        if sprite is None or sprite.media_type != SVG:
            return None
        self._sprite_bytes += len(sprite.body)
        prefix = f"sprite-{len(self.sprites)}-"
        text = _without_own_entities(_svg_text(sprite)[0])
        self.sprites.append(_Sprite(url, self._locate, prefix).markup(text))
        return prefix

    def _token(self, token: re.Match[str]) -> str:
        if token.lastgroup is None:
            return token[0]
        if token["raw"]:
            return self._raw_element(token["raw"])
        if token["declaration"]:
            return self._declaration(token["declaration"])
        if token["comment"] or not token["close"]:
            return self._cut_out(token)
        if token["slash"]:
            return f"</{_PREFIXED_SCRIPT.sub(':defs', token['name'].replace('<', ''))}>"
        return self._start_tag(token[0], token["name"]) or self._cut_out(token)

    def _cut_out(self, token: re.Match[str]) -> str:
        """Where something is cut out, a `<` before it must not join what follows."""
        return " " if token.string[token.start() - 1 : token.start()] == "<" else ""

    def _declaration(self, source: str) -> str:
        if source.startswith("<?xml "):
            return '<?xml version="1.0" encoding="UTF-8"?>'
        if source.startswith("<?"):  # A style sheet named in this way may be XSLT, which makes tags.
            return " "
        if self._is_xml and source.startswith("<![CDATA["):
            return source
        if self._is_xml and "[" in source:
            return " "
        return "<" + source[1:].replace("<", "&lt;")

    def _raw_element(self, source: str) -> str:
        name, _, content = tokenizer.parse_tag(source)
        if name == "script":
            return "<!---->"
        start = self._start_tag(source[: len(source) - len(content)], name, is_closed=False)
        if name == "style":
            content = _TAG_IN_STYLE.sub(r"\\3c ", self._sheet(content.replace("<!--", "    ")))
        elif name in ("title", "textarea"):
            content = content.replace("<", "&lt;")
        elif name == "xmp":
            return f"<pre>{html.escape(content)}</pre>"
        else:
            content = ""
        return f"{start}{content}</{name}>"

    def _start_tag(self, source: str, spelt: str, *, is_closed: bool = True) -> str:
        name = spelt.lower().rpartition(":")[2]
        _, found, _ = tokenizer.parse_tag(source)
        if "<" in spelt or name == "script" or _is_unwanted(name, found):
            bare = f"<{_PREFIXED_SCRIPT.sub(':defs', spelt)}{'/' * source.endswith('/>')}>"
            return bare if self._is_xml and "<" not in spelt else ""  # In XML an end tag may follow.
        if not self._is_xml and (picture := rewrite_svg.as_picture(name, found)):
            return _TOKEN.sub(self._token, picture)
        changed = self._changes(name, found)
        if not changed and "<" not in source[1:] and (is_closed or not source.endswith("/>")):
            return source
        parts = [f"<{spelt}"]
        seen = set()
        for key, text in tokenizer.attribute_sources(source):
            if key not in seen and key not in changed:
                lacks_value = text.rstrip().endswith("=") and not found[key]  # It would take the next attribute.
                parts.append(text.replace("<", "&lt;") + ('""' if lacks_value else ""))
            seen.add(key)
        parts += [f'{key}="{html.escape(value)}"' for key, value in changed.items() if value is not None]
        return " ".join(parts) + (" />" if source.endswith("/>") and is_closed else ">")

    def _changes(self, name: str, found: dict[str, str]) -> dict[str, str | None]:
        """New values, and None for the attributes to leave out."""
        is_link = name in ("a", "area") or (name == "link" and not {"stylesheet", "icon"} & _rels(found))
        changed: dict[str, str | None] = {}
        if self._in_one_window and is_link and found.get("href", "").startswith(("#/", "#!")):
            found = found | {"href": self._base + found["href"]}  # A hash route is another capture.
        for key, value in found.items():
            local = key.rpartition(":")[2]
            if key in _DROPPED or key.startswith("on") or (name == "base" and key == "href") or "<" in key:
                changed[key] = None
            elif name == "use" and local == "href":
                changed[key] = self._element(value) or self._address(value, is_embedded=True)
            elif key in rewrite_svg.PAINTS and "url(" in value:
                changed[key] = self.style(f"fill:{value}").removeprefix("fill:")
            elif local in _URLS and not key.startswith("xmlns") and (key != "data" or name == "object"):
                changed[key] = self._address(value, is_embedded=not is_link and not local.endswith("action"))
            elif key == "attributename" and value.strip().endswith("href"):  # An animation can set a link.
                changed[key] = None
            elif key in _SOURCE_SETS:
                changed[key] = self._source_set(value)
            elif key == "style" and "(" in value:
                changed[key] = self.style(value)
            elif key == "srcdoc":
                changed[key] = self._inline_frame(value)
            elif key in ("target", "formtarget") and self._in_one_window:
                changed[key] = None
        if self._in_one_window and _leaves_the_page(name, found):
            changed["target"] = "_top"
        if name in ("img", "source"):  # What a lazy-loading script would have done.
            if lazy := lazy_source(found):
                changed["src"] = self._address(lazy, is_embedded=True)
            if lazy := lazy_source_set(found):
                changed["srcset"] = self._source_set(lazy)
        elif name == "form" and "accept-charset" not in found:
            changed["accept-charset"] = self._encoding
        elif name == "meta" and found.get("http-equiv", "").strip().lower() == "refresh":
            changed["content"] = self._refresh(found.get("content", ""))
        return changed

    def _source_set(self, value: str) -> str:
        found = references.candidates(value)
        return ", ".join(f"{self._address(url, is_embedded=True)} {size}".strip() for url, size in found)

    def _inline_frame(self, text: str) -> str:
        self._level += 1
        text = self.markup(text) if self._level <= _MAX_INLINE_FRAMES else ""
        self._level -= 1
        return text

    def _refresh(self, content: str) -> str:
        delay = re.match(r"\s*(\d{1,9})", content)
        for reference in references.refresh(content):
            url = resolve(reference.text, self._base, self._encoding)
            if url and without_fragment(reference.text) not in self._fallbacks and self._locate(url, True):
                address = self._address(reference.text, is_embedded=False)
                seconds = int(delay[1]) if delay else 0
                if not self._level:
                    self.refresh = self.refresh or Refresh(url, address, seconds == 0)
                return f"{seconds}; url={address}"
        return ""

    def _address(self, reference: str, *, is_embedded: bool) -> str:
        written = reference.strip("\t\n\f\r ")
        target = without_fragment(written)
        _, mark, fragment = written.partition("#")
        if self._locate_route and not is_embedded and fragment.startswith(("/", "!")):
            app = resolve(target, self._base, self._encoding) if target else self._base
            if app:
                return self._locate_route(f"{app}#{fragment}")
        if not target or (target[:5].lower() == "data:" and is_embedded and _is_inert(target)):
            return reference
        key = target, is_embedded
        if key not in self._addresses:
            if url := resolve(target, self._base, self._encoding):
                self._addresses[key] = self._locate(url, is_embedded)
            else:
                other = parse(target) or ""
                self._addresses[key] = other if _HARMLESS.match(other) else None
        address = self._addresses[key]
        if not address:
            return NOWHERE
        return with_fragment(address, fragment) if mark and "#" not in address else address


class _Sprite(Rewriter):
    """An SVG file as part of a page, whose ids and styles it must not disturb."""

    def __init__(self, url: str, locate: Locate, prefix: str) -> None:
        super().__init__(url, encoding.UTF8, locate, False)
        self._prefix = prefix
        self._prefixes[url] = prefix

    def _sheet(self, text: str) -> str:
        return rewrite_svg.scoped(self.style(text), self._prefix)

    def _changes(self, name: str, found: dict[str, str]) -> dict[str, str | None]:
        own_id = {"id": self._prefix + found["id"]} if "id" in found else {}
        return super()._changes(name, found) | own_id | {rewrite_svg.MARK: self._prefix}

    def _address(self, reference: str, *, is_embedded: bool) -> str:
        return self._element(reference) or super()._address(reference, is_embedded=is_embedded)


def with_fragment(address: str, fragment: str | None) -> str:
    return address if fragment is None else address + "#" + quote(fragment, "%/?:@!$&'()*+,;=", errors="replace")


def _without_own_entities(text: str) -> str:
    """They can spell tags. Drawing programs use them for plain names, and those are written out."""
    if not (subset := _SUBSET.match(text, max(0, text.find("<!DOCTYPE")))):
        return text
    values = dict(_PLAIN_ENTITY.findall(subset[1]))
    rest = re.sub(r"&([\w.-]++);", lambda name: values.get(name[1], name[0]), text[subset.end() :], count=100_000)
    return text[: subset.start()] + rest


def _leaves_the_page(name: str, found: dict[str, str]) -> bool:
    href = found.get("href", found.get("xlink:href", "#"))
    return name == "form" or (name in ("a", "area") and not href.lstrip().startswith("#"))


def _rels(found: dict[str, str]) -> set[str]:
    return set(found.get("rel", "").lower().split())


def _is_inert(data_url: str) -> bool:
    """A frame could be given a whole page in this way."""
    return not re.match(
        r"data:\s*+(?:text/(?:html|xml)|application/[^,;]*xml)", re.sub(r"[\t\n\r]", "", data_url[:200].lower())
    )


def _is_unwanted(name: str, found: dict[str, str]) -> bool:
    if name == "link":  # Hints such as `preconnect` open connections that no policy stops.
        rels = _rels(found)
        return not rels <= _KEPT_RELS and not ("stylesheet" in rels and rels <= {"stylesheet", "preload"})
    if name == "meta":
        is_ours_to_say = "charset" in found or found.get("name", "").lower() == "referrer"
        return is_ours_to_say or found.get("http-equiv", "").strip().lower() not in _KEPT_PRAGMAS
    return False
