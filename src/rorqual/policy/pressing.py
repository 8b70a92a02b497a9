"""Which of a page's controls only reveal, and so may be pressed. In doubt, a control is left alone."""

import re
from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from rorqual.model.request_spec import RequestSpec
from rorqual.policy import actions
from rorqual.policy import press_words as known
from rorqual.policy.action_words import VERBS
from rorqual.policy.url_words import has_word

_NAMING_ATTRIBUTES = ("class", "id", "data-toggle", "data-bs-toggle")
_LONGEST_ORDER = 7  # In words. A longer label is a heading, whatever verbs it has.


class Purpose(IntEnum):
    """In the order of pressing."""

    FOLD = 1  # An accordion's heading.
    DOUBTFUL = 2  # It is marked as a fold or a tab, but its label may be a command.
    MORE = 3
    UNSTATED = 4  # A lone button after a list.
    NEXT = 5
    NUMBER = 6  # Of a list's page.
    TAB = 7


REPEATED = (Purpose.MORE, Purpose.UNSTATED, Purpose.NEXT)  # For as long as they bring something new.
GUESSED = (Purpose.DOUBTFUL, Purpose.UNSTATED, Purpose.NUMBER)  # They may only ask for more of what the page has read.


class Clickable(NamedTuple):
    """Something to click that is no link."""

    text: str
    attributes: Mapping[str, str]
    context: str = ""  # The classes of the two elements around it.
    submits: bool = False
    is_in_form: bool = False
    is_in_dialog: bool = False
    is_in_menu_bar: bool = False
    is_in_heading: bool = False
    has_panel: bool = False  # It names one, or one that is hidden or empty comes after it.
    follows_list: bool = False
    is_in_pager: bool = False  # A row of numbers after a list.


def purpose_of(control: Clickable) -> Purpose | None:
    attributes = control.attributes
    texts = (control.text, attributes.get("aria-label", ""), attributes.get("title", ""))
    labels = [label for label in map(_words, texts) if label]
    orders = " . ".join(label for label in labels if not _is_heading(label))
    names = [_words_of_name(name) for key in _NAMING_ATTRIBUTES for name in attributes.get(key, "").split()]
    if _acts(control, labels, names) or (has_word(known.CHANGES, orders) and not _heads_a_part(control, orders)):
        return None
    has_verb = has_word(f"{known.CHANGES}|{known.MAY_CHANGE}", orders)
    if attributes.get("aria-expanded") == "true":
        return None
    if part := _marked_part(control, names):
        return Purpose.DOUBTFUL if has_verb else part
    if has_verb or _is_any(known.JUMPS, labels):
        return None
    if any(map(_says_more, labels)) or _is_any(r".*(?:load|show|see|view) ?more.*", names):
        return Purpose.MORE
    if control.is_in_form:
        return None
    if _is_any(known.NEXT, labels) or (
        not labels and (control.text in known.ARROWS or has_word("next", " ".join(names)))
    ):
        return Purpose.NEXT
    if control.text.isdecimal():
        return Purpose.NUMBER if control.is_in_pager else None
    if has_word("accordion|faq|tabs", _words_of_name(control.context)):
        return Purpose.DOUBTFUL
    return Purpose.UNSTATED if control.follows_list and labels else None


def may_follow_press(request: RequestSpec, earlier: Sequence[RequestSpec] | None) -> bool:
    """Whether a request may leave after a press. With `earlier`, only if it is like one of those."""
    if actions.sign_in_url(request.url, is_logged_in=True):
        return False
    name = urlsplit(request.url).path.rstrip("/").rpartition("/")[2]
    if re.fullmatch(known.CHANGES, _words_of_name(name)):
        return False
    return earlier is None or _kind_of(request) in map(_kind_of, earlier)


def _kind_of(request: RequestSpec) -> tuple[object, ...]:
    """The same for all parts of one list. Those differ in numbers and cursors, and not in words."""
    parts = urlsplit(request.url)
    words = {(name, value) for name, value in parse_qsl(parts.query) if re.fullmatch(r"[a-zA-Z_.-]+", value)}
    return request.method, parts.netloc, re.sub(r"\d+", "", parts.path), words


def _changes_a_choice(control: Clickable) -> bool:
    """A switch, or what opens a list of commands or options. A site's menu has links."""
    attributes = control.attributes
    if "aria-pressed" in attributes or attributes.get("role") in ("switch", "checkbox", "radio", "combobox"):
        return True
    popup = attributes.get("aria-haspopup", "false")
    return popup != "false" and not (control.is_in_menu_bar and popup in ("true", "menu"))


def _acts(control: Clickable, labels: Sequence[str], names: Sequence[str]) -> bool:
    """By the signs of a link that acts, or by being a part of a form or a dialog."""
    if control.submits or control.is_in_dialog or actions.sign_in_markup(control.attributes):
        return True
    return _changes_a_choice(control) or any(map(actions.command_in, labels)) or has_word(VERBS, " . ".join(names))


def _heads_a_part(control: Clickable, orders: str) -> bool:
    """As "Delete an account" does among questions, or "DELETE /bookings" in the manual of an API."""
    return "aria-expanded" in control.attributes and (control.is_in_heading or "/" in control.text) and " " in orders


def _marked_part(control: Clickable, names: Sequence[str]) -> Purpose | None:
    if control.attributes.get("role") == "tab" or _is_any(known.TAB, names):
        return Purpose.TAB
    if _is_any(known.FOLD, names):
        return Purpose.FOLD
    if "aria-expanded" not in control.attributes:
        return None
    # A button that acts has that attribute too, if it opens a notice.
    is_fold = control.has_panel or control.is_in_heading or control.is_in_menu_bar or _is_heading(_words(control.text))
    return Purpose.FOLD if is_fold else Purpose.DOUBTFUL


def _is_heading(label: str) -> bool:
    is_question = re.match(r"(?:how|what|why|when|where|who|can|do|does|is) ", label)
    return bool(is_question) or len(label.split()) > _LONGEST_ORDER


def _says_more(label: str) -> bool:
    """An unknown word before "more" may be any verb."""
    pattern = rf"(?:{known.SHOWS}) .+|(?:(?:{known.FETCHES}) )*(?:{known.MORE})\b.*|{known.MORE_UNSPACED}"
    return not _is_heading(label) and re.fullmatch(pattern, label) is not None


def _is_any(pattern: str, texts: Sequence[str]) -> bool:
    return any(re.fullmatch(pattern, text) for text in texts)


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.lower()))


def _words_of_name(name: str) -> str:
    return _words(re.sub("(?<=[a-z])(?=[A-Z])", " ", name))
