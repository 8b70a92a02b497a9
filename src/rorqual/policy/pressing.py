"""Which of a page's controls only reveal, and so may be pressed. In doubt, a control is left alone.

The patterns are matched against lower-case words with a space between them.
"""

import re
from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from rorqual.model.request_spec import RequestSpec
from rorqual.policy import action_words, actions

_MORE = (
    r"more|older|earlier|further|additional|remaining|the rest|expand(?: all)?|(?:show|see|view|load|display) .+"
    r"|(?:continue|keep) reading|read on|details|mehr|weitere\w*|ältere|weiterlesen|\w+ anzeigen|plus|davantage"
    r"|la suite|afficher .+|más|mais|ver tod[oa]s?|altr[io]|di più|meer|mer|fler|flere|lisää|więcej|více|další|több"
    r"|daha fazla|ещ[её]|больше|більше|показать .+"
)
_MORE_UNSPACED = r"更多|展开|展開|もっと|さらに|続きを|더 ?보기|المزيد"
_NEXT = (
    r"next(?: page| \d+)?(?: (?:results|items|posts|rows|slide))?|go to next (?:page|slide)|weiter"
    r"|nächste\w*(?: seite)?|(?:page )?suivante?s?|(?:página )?siguiente|próxim[ao](?: página)?"
    r"|(?:pagina )?successiv[ao]|volgende(?: pagina)?|nästa|neste|næste|seuraava|następna|далее"
    r"|следующая(?: страница)?|下一页|下一頁|次へ|次のページ|다음"
)
_ARROWS = ("›", ">", "→", "⟩", "❯")  # noqa: RUF001
_ACTS = (
    rf"{action_words.ANY_VERB}|buy|order|pay|check ?out|book|reserve|donate|send|post|share|report|apply|confirm|accept"
    r"|agree|allow|decline|register|join|(?:log|sign) ?(?:in|up|on)|download|print|export|import|install|run|execute"
    r"|start|stop|empty|archive|claim|redeem|bid|invite|request|try|upgrade|sync|retry|refresh|reload"
    r"|\w*kaufen|\w*bestellen|löschen|entfernen|senden|speichern|anmelden|abonnieren|hinzufügen|acheter|commander"
    r"|supprimer|ajouter|envoyer|comprar|eliminar|añadir|agregar|adicionar|enviar|acquista|aggiungi|kopen|toevoegen"
)
_FOLDS = r"accordion|collaps\w+|disclosure|expand\w*|faq|spoiler"
_TABS = r"tabs?|tablinks?|tablist"
_TOGGLE_ATTRIBUTES = ("data-toggle", "data-bs-toggle")
_LONGEST_ORDER = 4  # In words. A longer label that starts with a verb is a heading.
_LONGEST_PLEA = 7


class Purpose(IntEnum):
    """In the order of pressing."""

    FOLD = 1  # An accordion's heading.
    MORE = 2
    UNSTATED = 3  # A lone button after a list. It may only ask for more of what the page has read.
    NEXT = 4
    TAB = 5


REPEATED = (Purpose.MORE, Purpose.UNSTATED, Purpose.NEXT)  # For as long as they bring something new.


class Clickable(NamedTuple):
    """Something to click that is no link."""

    text: str
    attributes: Mapping[str, str]
    context: str = ""  # The classes of the two elements around it.
    submits: bool = False
    is_in_form: bool = False
    is_in_dialog: bool = False
    is_in_menu_bar: bool = False
    follows_list: bool = False


def purpose_of(control: Clickable) -> Purpose | None:
    attributes = control.attributes
    labels = [
        label
        for text in (control.text, attributes.get("aria-label"), attributes.get("title"))
        if (label := _words(text))
    ]
    if control.submits or control.is_in_dialog or actions.sign_in_markup(attributes) or _changes_a_choice(control):
        return None
    if any(map(_is_order, labels)):
        return None
    names = _words(re.sub("(?<=[a-z])(?=[A-Z])", " ", f"{attributes.get('class', '')} {attributes.get('id', '')}"))
    names += " " + " ".join(attributes.get(name, "") for name in _TOGGLE_ATTRIBUTES)
    if attributes.get("role") == "tab":
        return Purpose.TAB
    if "aria-expanded" in attributes:
        return Purpose.FOLD if attributes["aria-expanded"] == "false" else None
    if any(_has(_ACTS, label) and not _is_heading(label) for label in labels) or _has(action_words.VERBS, names):
        return None
    if not control.is_in_form and _says_next(control.text, labels, names):
        return Purpose.NEXT
    if any(map(_says_more, labels)) or _has("(?:load|show|see|view) ?more", names):
        return Purpose.MORE
    if _has(_FOLDS, f"{names} {_words(control.context)}") and not control.is_in_form:
        return Purpose.FOLD if _has(_FOLDS, names) or any(map(_is_heading, labels)) else Purpose.UNSTATED
    if _has(f"{_TABS}|pill", names) or _has(_TABS, _words(control.context)[:40]):
        return Purpose.TAB if _has(f"{_TABS}|pill", names) else Purpose.UNSTATED
    return Purpose.UNSTATED if control.follows_list and labels and not control.is_in_form else None


def may_follow_press(request: RequestSpec, earlier: Sequence[RequestSpec] | None) -> bool:
    """Whether a request may leave after a press. With `earlier`, only if it is like one of those."""
    if request.url.startswith("http") and actions.sign_in_url(request.url, is_logged_in=True):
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


def _is_order(label: str) -> bool:
    is_brief = len(label.split()) <= _LONGEST_ORDER
    return bool(actions.command_in(label) or (is_brief and re.match(rf"(?:{action_words.VERBS}|buy)\b", label)))


def _is_heading(label: str) -> bool:
    return len(label.split()) > _LONGEST_PLEA or bool(
        re.match(r"(?:how|what|why|when|where|who|can|do|does|is) ", label)
    )


def _says_next(text: str, labels: Sequence[str], names: str) -> bool:
    return any(re.fullmatch(_NEXT, label) for label in labels) or (
        not labels and (text in _ARROWS or _has("next", names))
    )


def _says_more(label: str) -> bool:
    return not _is_heading(label) and (_has(_MORE, label) or re.search(_MORE_UNSPACED, label) is not None)


def _has(pattern: str, words: str) -> bool:
    return re.search(rf"\b(?:{pattern})\b", words) is not None


def _words(text: str | None) -> str:
    return " ".join(re.findall(r"[^\W_]+", (text or "").lower()))
