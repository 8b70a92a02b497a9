"""A page's forms, and the words that might be typed into them.

No tree is built, so time is linear. As in a browser's parser, a control belongs to the form whose start tag came
last and is not closed yet, even where a table keeps it from being that form's descendant.
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

from rorqual.policy.forms import MAX_OPTIONS, Field, Form, Signs
from rorqual.policy.urls import resolve
from rorqual.read.html import tokenizer
from rorqual.read.html.controls import (
    BUTTONS,
    SUBMITTERS,
    SelectOption,
    collapsed,
    form_encoding,
    kind_of,
    selected,
    typed_value,
    whole,
)
from rorqual.read.html.tokenizer import ATTRIBUTES, CLOSE, END_OF_NAME, RAW_TEXT, TAG_NAME, TOKEN

MAX_FORMS = 100  # On one page.
MAX_CONTROLS = 2000  # In one form. A form with more is left.
MAX_PAGE_CONTROLS = 5000  # Each may have hundreds of options that cost the page no room.
_MAX_CONTENT = 2000
_MAX_BUTTON_CONTENT = 100_000  # A drawn icon may come before its words.
_MAX_RANGE = 200  # Values of a number field that are taken for its options.
_WORDS_A_PAGE = 100

_WANTED = (
    *("base", "button", "datalist", "fieldset", "form", "input", "label", "legend", "optgroup", "option"),
    *("select", "template"),
)
# Other tags are passed over inside the regex engine. That changes speed only.
_OTHER_TAG = rf"</?(?!(?i:{'|'.join((*_WANTED, *RAW_TEXT, 'script'))}){END_OF_NAME}){TAG_NAME}{ATTRIBUTES}{CLOSE}"
_NEXT = re.compile(rf"(?>{_OTHER_TAG}[^<]*+)++|{TOKEN}", re.ASCII)
_INERT = re.compile("<(?:script|style|title)", re.IGNORECASE)  # An icon inside a button may have these.
# It takes the text that follows too, or the search would try every alternative at each of its characters.
_MARKUP = re.compile(rf"{TOKEN}(?P<text>[^<]*+)", re.ASCII)
_BOILERPLATE = ("nav", "footer", "select", "button", "label")
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Japanese and Chinese are taken in pairs of letters.
_WORD = rf"[{_UNSPACED}]{{2}}|[^\W\d_{_UNSPACED}](?:[^\W_{_UNSPACED}]|[\u0900-\u0963]){{2,29}}"
_PICTURED = re.compile(r"""(?:(?:alt|title|class|src)=["']|<title\b[^<>]*+>)([^"'<]*)""", re.IGNORECASE)
_DESCRIBING = ("id", "name", "class", "role", "title", "aria-label", "alt", "placeholder", "onsubmit", "onclick")


@dataclass
class _Element:
    tag: str
    attributes: dict[str, str]
    is_disabled: bool = False
    content: str = ""  # The markup up to the next tag that matters here.
    children: list["_Element"] = field(default_factory=list)

    def get(self, name: str, default: str = "") -> str:
        return self.attributes.get(name, default)

    @property
    def kind(self) -> str:
        return kind_of(self.tag, self.attributes)

    @property
    def text(self) -> str:
        return collapsed(tokenizer.unescape(_MARKUP.sub(_text_after, self.content)))

    @cached_property
    def options(self) -> list[str]:
        """Of a `select`, or of a `datalist`, which any number of inputs may share."""
        return list(dict.fromkeys(_value(each) for each in self.children[:MAX_OPTIONS] if not each.is_disabled))

    def take_content(self, text: str, start: int, end: int) -> None:
        self.content = text[start : min(end, start + (_MAX_BUTTON_CONTENT if self.tag == "button" else _MAX_CONTENT))]

    @property
    def description(self) -> str:
        return " ".join(self.get(name)[:200] for name in _DESCRIBING if name in self.attributes)


class _FormPage:
    """The forms of a page, each with its controls, labels and legends as children."""

    def __init__(self, text: str) -> None:
        self.forms: list[_Element] = []
        self.base: str | None = None
        self.by_id: dict[str, _Element] = {}
        self._controls: list[tuple[_Element, _Element | None]] = []
        self._form: _Element | None = None
        self._list: _Element | None = None
        self._is_group_disabled = False
        self._fieldsets: list[tuple[bool, bool]] = []  # Whether it disables: in its first legend, and elsewhere.
        self._awaits_legend = False
        self._is_in_legend = False
        self._scan(text)
        for control, enclosing in self._controls:
            owner = self.by_id.get(control.get("form")) if "form" in control.attributes else enclosing
            if owner and owner.tag == "form":
                owner.children.append(control)

    def _scan(self, text: str) -> None:
        last = None
        position = 0
        templates = 0
        for match in _NEXT.finditer(text):
            name = (match["name"] or "").lower()
            is_wanted = not _INERT.match(match["raw"]) if match["raw"] else name in _WANTED and match["close"]
            if not is_wanted:
                continue
            if last:
                last.take_content(text, position, match.start())
            last = None
            position = match.end()
            if not match["slash"]:
                tag, attributes, _ = tokenizer.parse_tag(match[0])
                if tag == "template":
                    templates += 1
                if not templates:
                    last = _Element(tag, attributes, "disabled" in attributes)
                    self._open(last)
            elif not templates:
                self._close(name)
            elif name == "template":
                templates -= 1
        if last:
            last.take_content(text, position, len(text))

    def _open(self, element: _Element) -> None:
        tag = element.tag
        is_in_disabled = bool(self._fieldsets) and self._fieldsets[-1][not self._is_in_legend]
        if tag == "form":
            if self._form:
                return  # Forms do not nest.
            self._form = element
            self.forms.append(element)
        elif tag == "base" and self.base is None:
            self.base = element.attributes.get("href")
        elif tag == "fieldset":
            self._fieldsets.append((is_in_disabled, is_in_disabled or element.is_disabled))
            self._awaits_legend = True
            self._is_in_legend = False
        elif tag == "optgroup":
            self._is_group_disabled = element.is_disabled
        elif tag == "option" and self._list:
            element.is_disabled |= self._is_group_disabled
            self._list.children.append(element)
        elif tag in ("input", "select", "textarea", "button", "label", "legend"):
            element.is_disabled |= is_in_disabled
            self._controls.append((element, self._form))
            if tag == "legend":
                self._is_in_legend = self._awaits_legend
                self._awaits_legend = False
        if tag in ("select", "datalist"):
            self._list = element
            self._is_group_disabled = False
        if element.get("id"):
            self.by_id.setdefault(element.get("id"), element)

    def _close(self, tag: str) -> None:
        if tag == "form":
            self._form = None
        elif tag in ("select", "datalist"):
            self._list = None
        elif tag == "optgroup":
            self._is_group_disabled = False
        elif tag in ("legend", "fieldset"):
            self._is_in_legend = False
            self._awaits_legend = False
            if tag == "fieldset" and self._fieldsets:
                self._fieldsets.pop()


def forms_in(text: str, url: str, page_encoding: str) -> list[tuple[Form, Signs]]:
    if not re.search("<form", text, re.IGNORECASE):
        return []
    page = _FormPage(text)
    found = []
    room = MAX_PAGE_CONTROLS
    base = (resolve(page.base, url, page_encoding) if page.base else None) or url
    for element in page.forms[:MAX_FORMS]:
        submitter = next((each for each in element.children if each.kind in SUBMITTERS), None)
        if len(element.children) > min(MAX_CONTROLS, room) or (submitter and submitter.is_disabled):
            continue
        room -= len(element.children)
        overrides = submitter.attributes if submitter else {}
        written = overrides.get("formaction", element.get("action"))
        method = overrides.get("formmethod", element.get("method")).strip().lower() or "get"
        if action := resolve(written, base, page_encoding) if written else url:
            name = form_encoding(element.attributes, page_encoding)
            is_self_addressed = action.partition("?")[0] == url.partition("?")[0]
            form = Form(action, method, name, _fields(page, element, submitter, name), is_self_addressed)
            found.append((form, _signs(element)))
    return found


def words_in(text: str) -> list[str]:
    """The commonest words of a page, without those of its menus and forms."""
    passages = []
    position = 0
    boilerplate_depth = 0
    for match in _MARKUP.finditer(text, 0, 500_000):
        if not boilerplate_depth:
            passages.append(text[position : match.start()])
        position = match.start("text")
        if (match["name"] or "").lower() in _BOILERPLATE:
            boilerplate_depth = max(0, boilerplate_depth + (-1 if match["slash"] else 1))
    prose = tokenizer.unescape(" ".join([*passages, text[position:500_000]])).lower()
    return [word for word, _ in Counter(re.findall(_WORD, prose)).most_common(_WORDS_A_PAGE)]


def _text_after(markup: re.Match[str]) -> str:
    return markup["text"]


def _fields(page: _FormPage, form: _Element, submitter: _Element | None, charset: str) -> list[Field]:
    fields: list[Field] = []
    groups: dict[tuple[str, str], Field] = {}
    for control in form.children:
        name = control.get("name")
        kind = control.kind
        is_required = "required" in control.attributes
        if control is submitter and kind == "image":
            fields += [Field(f"{name}.{axis}" if name else axis, kind, ["0"], []) for axis in "xy"]
        elif control is submitter and name:
            fields.append(Field(name, kind, [control.get("value", "Submit" if control.tag == "input" else "")], []))
        elif not name or control.is_disabled or kind in (*BUTTONS, "label", "legend"):
            continue
        elif kind in ("radio", "checkbox"):
            if (kind, name) not in groups:
                groups[kind, name] = Field(name, kind, [], [], is_required)
                fields.append(groups[kind, name])
            group = groups[kind, name]
            value = control.get("value", "on")
            group.options.append(value)
            if "checked" in control.attributes:
                group.values[:] = [value] if kind == "radio" else [*group.values, value]
        elif kind == "select":
            fields.append(Field(name, kind, _selected(control), control.options, is_required))
        elif kind == "hidden":
            fields.append(Field(name, kind, [charset if name.lower() == "_charset_" else control.get("value")], []))
        else:
            fields.append(_typed(control, page.by_id.get(control.get("list"))))
            if control.get("dirname"):
                fields.append(Field(control.get("dirname"), "fixed", ["ltr"], []))
    for each in fields:
        if each.is_required and not any(each.values) and any(each.options):
            each.values[:] = [next(filter(None, each.options))]
    return fields


def _typed(control: _Element, suggestions: _Element | None) -> Field:
    name = control.get("name")
    kind = control.kind
    value = typed_value(kind, control.attributes)
    if "readonly" in control.attributes:
        return Field(name, "fixed", [value], [])
    options = list(suggestions.options) if suggestions and suggestions.tag == "datalist" else []
    least = whole(control.get("min"))
    most = whole(control.get("max"))
    if kind == "range":
        least = least or 0
        most = 100 if most is None else most
    if kind in ("number", "range") and least is not None and most is not None:
        numbers = range(least, most + 1, max(1, whole(control.get("step")) or 1))
        options = options or (list(map(str, numbers)) if len(numbers) <= _MAX_RANGE else [])
    lengths = whole(control.get("minlength")) or 0, whole(control.get("maxlength")) or 100
    return Field(name, kind, [value], options, "required" in control.attributes, *lengths)


def _value(option: _Element) -> str:
    return option.get("value", option.text)


def _selected(select: _Element) -> list[str]:
    options = [
        SelectOption(_value(each), "", "selected" in each.attributes, each.is_disabled) for each in select.children
    ]
    return selected(select.attributes, options)


def _signs(form: _Element) -> Signs:
    signs = Signs([], [], [form.description, *(name for name in form.attributes if name.startswith("data-"))], [])
    for control in form.children:
        kind = control.kind
        if kind in SUBMITTERS:
            pictures = _PICTURED.findall(control.content)
            said = [control.get(name)[:200] for name in ("value", "formaction", "src")]
            signs.buttons.append(" ".join([control.text, *said, control.description, *pictures]))
        elif kind in ("label", "legend"):
            (signs.labels if kind == "label" else signs.headings).append(control.text)
        elif kind not in ("reset", "button"):
            signs.controls.append((kind, control.get("name")))
            if kind not in ("hidden", "radio", "checkbox"):
                signs.labels.append(f"{control.description} {control.get('autocomplete').removeprefix('off')}")
    return signs
