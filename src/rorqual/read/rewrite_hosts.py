"""A page or script that is to run on another host, under the paths that it had. Only absolute URLs need to change.

Nothing here keeps a script from the live Web. The policy that it is served with must do that.
"""

import html
import re
from collections.abc import Callable

from rorqual.policy.urls import resolve
from rorqual.read import references, rewrite_svg
from rorqual.read.html import tokenizer
from rorqual.read.rewrite import NOWHERE, Rewriter, with_head

Move = Callable[[str], str]  # From a URL to the address of its copy.

_TOKEN = re.compile(tokenizer.TOKEN, re.ASCII)
_ABSOLUTE = re.compile(r"\s*+(?:https?:)?//", re.IGNORECASE)
_IMPORT = re.compile(r"""(\b(?:from|import\s*+\(?)\s*+["'])((?:https?:/)?/[^"'\\\0- \x7f-\U0010ffff]*+)(?=["'])""")
# A page that finds itself in a frame may hide, or try to leave it.
_ABOVE = r"(?:(?:window\.)?top|window\.parent)"
_TOP = re.compile(
    rf"(?<![\w.$]){_ABOVE}(?=\.location\b|\s*+[!=]==?\s*+(?:self|window)\b(?!\.(?!self)))"
    rf"|(?P<comparison>(?<![\w.$])(?:window\.self|self|window)\s*+[!=]==?\s*+){_ABOVE}\b(?!\.)"
)
_IN_IMPORT_MAP = re.compile(r'(")((?:https?:)?//[^"\s\\]*+)(?=")')
_IN_REFRESH = re.compile(r"""(=\s*+["']?)((?:https?:)?//[^"'\s]*+)""")
_URLS = {"href", "xlink:href", "src", "poster", "background", "action", "formaction"}


def move_script(text: str, url: str, move: Move) -> str:
    """No script can intercept an `import`, so those are changed beforehand."""
    return _Mover(url, "utf-8", move, move).script(text)


def move_page(text: str, url: str, encoding: str, move: Move, move_frame: Move, *, head: str) -> str:
    return with_head(_TOKEN.sub(_Mover(url, encoding, move, move_frame).token, text), head)


class _Mover:
    def __init__(self, url: str, encoding: str, move: Move, move_frame: Move) -> None:
        self._base = url
        self._encoding = encoding
        self._move = move
        self._move_frame = move_frame

    def token(self, token: re.Match[str]) -> str:
        if not token["raw"] and (token["slash"] or not token["close"] or not token["attributes"]):
            return token[0]
        name, found, content = tokenizer.parse_tag(token[0])
        if picture := rewrite_svg.as_picture(name, found):
            return _TOKEN.sub(self.token, picture)
        start = token[0].removesuffix(content)
        if changed := self._changes(name, found):
            kept = [text for key, text in tokenizer.attribute_sources(start) if key not in changed]
            new = [f'{key}="{html.escape(value)}"' for key, value in changed.items()]
            start = " ".join([f"<{name}", *new, *kept]) + (" />" if start.endswith("/>") else ">")
        if name == "style":
            content = self._style(content)
        elif name == "script" and found.get("type") == "importmap":
            content = self.matches(_IN_IMPORT_MAP, content)
        elif name == "script":
            content = self.script(content)
        return start + content

    def script(self, text: str) -> str:
        text = _TOP.sub(lambda match: (match["comparison"] or "") + "window.self", text)
        return self.matches(_IMPORT, text)

    def matches(self, pattern: re.Pattern[str], text: str) -> str:
        return pattern.sub(lambda match: match[1] + self._address(match[2], self._move), text)

    def _changes(self, name: str, found: dict[str, str]) -> dict[str, str]:
        changed = {}
        for key, value in found.items():
            if key == "src" and name == "iframe":
                changed[key] = self._address(value, self._move_frame) if resolve(value, self._base) else value
            elif key in _URLS and _ABSOLUTE.match(value):
                changed[key] = self._address(value, self._move)
            elif key in ("srcset", "imagesrcset") and "//" in value:
                each = references.candidates(value)
                changed[key] = ", ".join(f"{self._address(url, self._move)} {size}".strip() for url, size in each)
            elif key == "style" or key in rewrite_svg.PAINTS:
                changed[key] = self._style(value)
            elif key == "integrity":  # It is that of the bytes before they were rewritten.
                changed[key] = ""
        pragma = found.get("http-equiv", "").strip().lower()
        if pragma == "content-security-policy":  # It names the original hosts.
            changed["http-equiv"] = ""
        elif pragma == "refresh":
            changed["content"] = self.matches(_IN_REFRESH, found.get("content", ""))
        if name == "base":
            self._base = resolve(found.get("href", ""), self._base, self._encoding) or self._base
        return {key: value for key, value in changed.items() if value != found.get(key)}

    def _style(self, text: str) -> str:
        if "//" not in text:
            return text
        return Rewriter(self._base, self._encoding, lambda url, _: self._move(url), False).style(text)

    def _address(self, reference: str, move: Move) -> str:
        if reference.startswith("data:"):
            return reference
        _, mark, fragment = reference.partition("#")
        url = resolve(reference, self._base, self._encoding)
        return move(url) + mark + fragment if url else NOWHERE
