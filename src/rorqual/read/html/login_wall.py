"""A login form that stands in for a page, told from a page that has gained one."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from rorqual.read.document import Document
from rorqual.read.html.login_page import LoginPage
from rorqual.read.html.tree import INLINE, Tree, attributes_of, readable_text

# In characters: all that a login page may say, and how much of that may be about something else.
_LONGEST_NOTICE = 800
_OTHER_IN_FORM = 60
_OTHER_UNDER_HEADING = 150
_LONGEST_GREETING = 60
_DEEPEST_WRAPPER = 6  # Each is measured, which would take quadratic time without a limit.

_FRAMES = {"header", "footer", "nav", "aside", "dialog", "banner", "contentinfo", "navigation", "complementary"}
_FRAME_NAME = re.compile(r"head|foot|side|nav|menu|top.?bar|user.?bar|widget|modal|dropdown|popup|breadcrumb")
_UNSEEN_NAME = re.compile(r"\b(?:hide|hidden|d-none|sr-only)\b")
_UNSEEN = {"script", "style", "template", "noscript", "svg", "select"}
_CAPTIONS = {"label", "legend", "button"}
_HEADINGS = {"h1", "h2", "h3"}
_ASKS = (
    r"\b(?:log|sign)(?:ged|ed)?[ _-]?(?:in|on)\b|passw|authenti|denied|protected|restricted|members only"
    r"|anmeld|kennwort|geschützt|connexion|mot de passe|contraseña|iniciar sesión|senha|wachtwoord|inloggen|hasło"
    r"|парол|вход|密码|登录|パスワード|ログイン|비밀번호|로그인"
)
_ASKS_FOR_LOGIN = re.compile(_ASKS)
_GOES_WITH_LOGIN = re.compile(
    rf"{_ASKS}|user ?name|credential|permission|enough rights|an account|\bregister\b|sign.?up|forgot|remember me"
    r"|cookies (?:must|enabled)|javascript (?:must|is)|©|powered by|^\[img\] .*(?:logo|icon)"
)
_BETWEEN_SENTENCES = re.compile(r"(?<=[.!?]) |\u3002")
_FIGURES = re.compile(r"\d+")


class _Passage(NamedTuple):
    text: str  # In lower case, and without figures, which a template may change at every visit.
    is_in_form: bool
    is_heading: bool


def is_login_wall(page: Document, before: Document | None) -> bool:
    """Whether a login form and little else has taken the place of the content. `before` is None if that was no HTML."""
    login = LoginPage(page, ())
    fields = {form.password.node.mem_id for form in login.forms if form.password and form.may_log_in}
    now = _MainPart(login.tree, fields)
    if not now.has_field:
        return False
    if before is None:
        return _says_nothing_else(now.blocks, now.headings)
    then = _MainPart(Tree(before), set())
    had = {block.text for block in then.blocks}
    has = {block.text for block in now.blocks}
    # A greeting such as "You are not logged in" may have made way for a login box.
    content = {text for text in had if len(text) > _LONGEST_GREETING or not _GOES_WITH_LOGIN.search(text)}
    headings = now.headings - then.headings
    is_renamed = bool(then.headings - now.headings) and any(map(_ASKS_FOR_LOGIN.search, headings))
    # What stays of a page that is now headed as a login is the site's template, and may be longer than what went.
    if sum(map(len, content - has)) <= (0 if is_renamed else sum(map(len, content & has))):
        return False
    return _says_nothing_else([block for block in now.blocks if block.text not in had], headings)


def _says_nothing_else(blocks: list[_Passage], headings: set[str]) -> bool:
    """Even "Sold out" beside a login box is news, unless the page's heading asks for a login."""
    if _length(blocks) > _LONGEST_NOTICE:
        return False
    sentences = [block._replace(text=text) for block in blocks for text in _BETWEEN_SENTENCES.split(block.text)]
    others = [each for each in sentences if not (each.is_heading or _GOES_WITH_LOGIN.search(each.text))]
    if any(map(_ASKS_FOR_LOGIN.search, headings)):
        return _length(others) <= _OTHER_UNDER_HEADING
    return all(block.is_in_form for block in others) and _length(others) <= _OTHER_IN_FORM


def _length(blocks: list[_Passage]) -> int:
    return sum(len(block.text) for block in blocks)


class _MainPart:
    """What a page shows outside its header, menus and footer, and whether one of the password `fields` is there."""

    def __init__(self, tree: Tree, fields: set[int]) -> None:
        self.headings = {readable_text(each).lower() for each in tree.root.css("title, h1")[:3]}
        self.blocks: list[_Passage] = []
        self.has_field = False
        self._fields = fields
        self._words: list[str] = []
        if body := tree.root.body:
            self._size = len(readable_text(body))
            self._walk(body)

    def _walk(self, body: LexborNode) -> None:
        """Each open element comes with the tags of itself and its ancestors."""
        pending: list[tuple[Iterator[LexborNode], set[str], bool]] = [(body.iter(include_text=True), set(), True)]
        while pending:
            children, tags, is_block = pending[-1]
            node = next(children, None)
            if node is None:
                pending.pop()
                if is_block:
                    self._end_block(tags)
            elif node.is_text_node and tags.isdisjoint(_CAPTIONS):
                self._words.append(node.text_content or "")
            elif node.is_element_node and not self._is_aside(node, len(pending)):
                tag = node.tag or ""
                if tag not in INLINE:
                    self._end_block(tags)
                if tag == "img":
                    self._words.append(f"[img] {(node.attrs.get('src') or '')[-40:]}")
                self.has_field |= node.mem_id in self._fields
                pending.append((node.iter(include_text=True), tags | {tag}, tag not in INLINE))

    def _is_aside(self, node: LexborNode, depth: int) -> bool:
        attributes = attributes_of(node)
        if node.tag in _UNSEEN or node.tag in _FRAMES or attributes.get("role") in _FRAMES:
            return True
        names = f"{attributes.get('id', '')} {attributes.get('class', '')}"[:300].lower()
        if "hidden" in attributes or "display:none" in attributes.get("style", "").replace(" ", ""):
            return True
        if _UNSEEN_NAME.search(names) and not node.css_first("input"):  # A script may show the form itself.
            return True
        if not _FRAME_NAME.search(names):
            return False
        # A wrapper of the content may be named after the sidebar that it makes room for.
        is_small = depth > _DEEPEST_WRAPPER or 2 * len(readable_text(node)) <= self._size
        return is_small or not node.css_first("h1, h2, main, article, input[type=password]")

    def _end_block(self, tags: set[str]) -> None:
        if text := _FIGURES.sub("#", " ".join("".join(self._words).lower().split())):
            is_heading = not (self.has_field or tags.isdisjoint(_HEADINGS))  # Below a login box, the content begins.
            self.blocks.append(_Passage(text, "form" in tags, is_heading))
        self._words = []
