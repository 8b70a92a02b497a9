"""A page on the way to a login: which of its forms logs in, and what the site says about a refusal."""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property

from selectolax.lexbor import LexborNode

from rorqual.model.request_spec import RequestSpec
from rorqual.read.document import Document
from rorqual.read.html.controls import SUBMITTERS
from rorqual.read.html.filling import Control
from rorqual.read.html.form_owners import around
from rorqual.read.html.submission import fill_form
from rorqual.read.html.tree import Tree, attributes_of, readable_lines, readable_text

_MOST_FORMS = 100
_MOST_CONTROLS = 2000
_MOST_NOTICES = 50
_LONGEST_MESSAGE = 300

_TYPED = ("text", "email", "tel", "number")
_DESCRIBING = ("id", "name", "class", "action", "formaction", "role", "aria-label", "placeholder", "autocomplete")
_LOGS_IN = re.compile(r"(?:log|sign)[ _-]?(?:in|on)|session|anmeld|einlog|connexion|connecter|iniciar|entrar|acced")
_GOES_ON = re.compile(r"next|continue|weiter|suivant|continuar|siguiente")
_DOES_OTHER = re.compile(
    r"sign[ _-]?up|regist(?!ry)|inscri|subscri|newsletter|forgot"
    r"|(?<![a-z])(?:join|create|enrol|search|lost|reset|recover|change|cancel|delete)"
)
_SEARCHES = re.compile(r"(?<!re)search")
_NAMES_USER = re.compile(r"user|login|mail|account|identi|benutzer|nick|uid")
_NAMES_CODE = re.compile(
    r"one.time|(?<![a-z])t?otp|2fa|mfa|(?:two|second).?factor|(?:verif|auth|security|sms)\w*.?code"
)
_IS_UNSEEN = re.compile(r"display:\s*none|visibility:\s*hidden")
_CAPTCHAS = ".g-recaptcha, .h-captcha, .cf-turnstile, .frc-captcha, altcha-widget, [data-sitekey]"
_ERRORS = "[class*=error i], [id*=error i], [class*=danger i], [class*=invalid i]"
_NOTICES = "[role=alert], [class*=alert i], [class*=flash i], [class*=warning i], [class*=message i]"
_COMPLAINT = re.compile(
    r"(?=.*(?:passw|credential|log.?in|sign.?in|user|account))"
    r"(?=.*(?:wrong|invalid|incorrect|fail|denied|unknown|\bbad\b|locked|not match|not recogni))",
    re.IGNORECASE,
)


class LoginForm:
    """Any form, looked at as one that may log in. `given` are the fields that the user fills in by name."""

    def __init__(self, node: LexborNode, page: "LoginPage", given: Collection[str]) -> None:
        self._node = node
        self._page = page
        self.page_url = page.url
        self._given = given
        self._controls = [Control(each, page.tree) for each in page.tree.form_controls[node.mem_id][:_MOST_CONTROLS]]
        self._blanks = [each for each in self._controls if _is_to_fill(each) and each.name not in given]
        self._passwords = [each for each in self._blanks if each.kind == "password"]
        self._button = max(self._buttons(), key=lambda button: _leaning(_words_on(button)), default=None)
        self.password = next(iter(self._passwords), None)
        self.user = self._user_field()

    @property
    def names(self) -> set[str]:
        return {each.name for each in self._controls}

    @property
    def hidden_fields(self) -> list[tuple[str, str]]:
        return [(each.name, each.value) for each in self._controls if each.kind == "hidden"]

    @property
    def rank(self) -> tuple[bool, int, bool, int]:
        is_new = bool(self.password and "new-password" in _description(self.password.node))
        return self.password is not None, self._leaning, not is_new, -len(self._blanks)

    @property
    def may_log_in(self) -> bool:
        """By a password, or by a name that comes before it. Any other form might open an account, or send mail."""
        if self.password:
            return len(self._passwords) == 1 and self._leaning >= 0
        if not self.user or len(self._blanks) > 1 or self._leaning < 0 or not _names_user(self.user):
            return False
        goes_on = self._button is not None and bool(_GOES_ON.search(_words_on(self._button)))
        is_aside = any(around(self._node, tag) for tag in ("footer", "aside", "nav"))
        return self._leaning > 0 or (not is_aside and (goes_on or self._page.is_headed_login))

    @property
    def has_captcha(self) -> bool:
        is_asked = any("captcha" in _description(each.node) for each in self._blanks)
        is_answered = any(re.search("captcha|turnstile", name, re.IGNORECASE) for name in self._given)
        return is_asked or (not is_answered and self._node.css_first(_CAPTCHAS) is not None)

    @property
    def needs_script(self) -> bool:
        """A form that says neither where nor how it is sent would put the password into the address bar."""
        attributes = attributes_of(self._node)
        if attributes.get("action", "").strip().lower().startswith("javascript:"):
            return True
        is_addressed = "method" in attributes or attributes.get("action", "").strip(" #")
        return self.password is not None and not (self.password.name and is_addressed)

    @property
    def has_script(self) -> bool:
        return "onsubmit" in self._node.attrs or bool(self._button and "onclick" in self._button.attributes)

    @property
    def only_field(self) -> str | None:
        """The name of the one field that it asks for, if that is no password."""
        typed = [each for each in self._controls if _is_to_fill(each)]
        return typed[0].name if len(typed) == 1 and typed[0].kind != "password" else None

    @property
    def asks_for_code(self) -> bool:
        """For a second factor. A field that is only called "code" may as well take a voucher."""
        fields = [each for each in self._controls if each.name == self.only_field]
        return any(_NAMES_CODE.search(f"{_description(each.node)} {each.label.lower()}") for each in fields)

    def request(self, fields: Mapping[str, str]) -> RequestSpec:
        names_button = any(each.name in fields for each in self._buttons())
        pressed = self._button.node if self._button and not names_button else self._node
        is_inside = pressed is self._node or around(pressed, "form") == self._node
        return fill_form(pressed if is_inside else self._node, self._page.tree, self._page.url, fields)

    def _buttons(self) -> Iterator[Control]:
        """Where one form is the whole page, the button that belongs to the password is the next after it."""
        start = self._controls.index(self._passwords[0]) if self._passwords else 0
        return (each for each in self._controls[start:] + self._controls[:start] if each.kind in SUBMITTERS)

    @cached_property
    def _leaning(self) -> int:
        """The button counts most: a sign-up form is often sent to the login page's address."""
        return 2 * _leaning(_words_on(self._button) if self._button else "") + _leaning(_description(self._node))

    def _user_field(self) -> Control | None:
        end = self._blanks.index(self.password) if self.password else len(self._blanks)
        before = [each for each in reversed(self._blanks[:end]) if each.kind in _TYPED and each.name]
        after = [each for each in self._blanks[end:] if each.kind in _TYPED and each.name and _names_user(each)]
        candidates = [each for each in before + after if not _SEARCHES.search(_description(each.node))]
        return max(
            candidates, key=lambda each: ("username" in _description(each.node), _names_user(each)), default=None
        )


class LoginPage:
    def __init__(self, document: Document, given: Collection[str]) -> None:
        self.url = document.url
        self.tree = Tree(document)
        nodes = [each for each in self.tree.root.css("form")[:_MOST_FORMS] if each.mem_id in self.tree.form_controls]
        self.forms = [LoginForm(node, self, given) for node in nodes]

    @cached_property
    def form(self) -> LoginForm | None:
        """The one that logs in."""
        return max((each for each in self.forms if each.may_log_in), key=lambda each: each.rank, default=None)

    @property
    def is_headed_login(self) -> bool:
        return any(_LOGS_IN.search(each.text().lower()) for each in self.tree.root.css("title, h1")[:2])

    @property
    def has_captcha(self) -> bool:
        return self.tree.root.css_first(_CAPTCHAS) is not None

    @property
    def has_script(self) -> bool:
        return self.tree.root.css_first("script") is not None

    @property
    def refresh(self) -> str | None:
        meta = self.tree.root.css_first("meta[http-equiv=refresh i]")
        return meta.attrs.get("content") if meta else None

    def complaint(self, before: "LoginPage") -> str | None:
        """What it says, and the page before did not, that is surely an error."""
        worded = (line for line in self._lines_since(before) if _COMPLAINT.match(line))
        return self._marked(_ERRORS, before) or next(worded, None)

    def message(self, before: "LoginPage") -> str | None:
        """The likeliest reason for a refusal, in any language."""
        lines = self._lines_since(before)
        return self.complaint(before) or self._marked(_NOTICES, before) or (lines[-1] if 0 < len(lines) < 3 else None)

    @cached_property
    def _lines(self) -> list[str]:
        return readable_lines(self.tree.root.body) if self.tree.root.body else []

    def _lines_since(self, before: "LoginPage") -> list[str]:
        old = set(before._lines)
        return [line for line in self._lines if line not in old and len(line) <= _LONGEST_MESSAGE]

    def _marked(self, selector: str, before: "LoginPage") -> str | None:
        old = " ".join(before._lines)
        nodes = [each for each in self.tree.root.css(selector)[:_MOST_NOTICES] if not each.css_first("input")]
        return next(
            (text for text in map(readable_text, nodes) if len(text) <= _LONGEST_MESSAGE and text not in old), None
        )


def _is_to_fill(control: Control) -> bool:
    """Not a field that only a robot or a password manager would fill in."""
    attributes = control.attributes
    is_unseen = "hidden" in attributes or _IS_UNSEEN.search(attributes.get("style", "").lower())
    is_fixed = "readonly" in attributes and bool(control.value)
    is_typed = control.kind in (*_TYPED, "password")
    return is_typed and not (is_unseen or is_fixed or attributes.get("tabindex") == "-1" or control.is_disabled)


def _description(node: LexborNode) -> str:
    return " ".join((node.attrs.get(name) or "").partition("?")[0][:200] for name in _DESCRIBING).lower()


def _words_on(button: Control) -> str:
    return f"{button.label[:200]} {button.value[:200]} {button.name}".lower()


def _names_user(field: Control) -> bool:
    return field.kind == "email" or bool(_NAMES_USER.search(f"{_description(field.node)} {field.label.lower()}"))


def _leaning(words: str) -> int:
    """1 for a login, and -1 for something else."""
    return bool(_LOGS_IN.search(words)) - bool(_DOES_OTHER.search(words))
