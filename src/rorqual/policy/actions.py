"""Links that act when they are followed: logout, delete, edit, vote, add to cart, unsubscribe.

Nothing can be learnt here by trying, so the signs are taken on trust. A verb alone is not one: `/wiki/Delete` and
`/blog/how-to-delete-a-branch` are only about it. It must be used as a command, on some object or on the session.
"""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from urllib.parse import parse_qsl, unquote

from rorqual.model.records import Verdict
from rorqual.model.regex import lazy_regex
from rorqual.policy import action_words as known
from rorqual.policy.url_words import SCRIPT_ENDING, has_word
from rorqual.policy.urls import target_of

# Most URLs have no query and none of these, and are passed at once. The fewer first letters, the quicker the search,
# so session, cart, basket and wishlist have lost theirs.
_HINT = lazy_regex(
    r"a(?:dd|rt/|sket/|bmelden|usloggen)|de(?:l|stroy|connexion)|e(?:dit|ssion)|o(?:ut|ff|nly)|remove|un[swflp]|vote"
    r"|s(?:et[_-]?[lcstvmd]|witch|hlist/)|toggle|change"
)
_ID = re.compile(r"\d+|[0-9a-fA-F-]{16,}|(?=\D*\d)\w{12,}")
_YEAR = re.compile(r"(?:19|20)\d\d")
_RANDOM = re.compile(r"(?=\D*\d)\S{16,}")
_FILE = re.compile(r"\.[a-z][a-z0-9]{1,4}$")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_PAGES = (".html", ".htm")

_ACTING_ATTRIBUTES = ("confirm", "hx-post", "hx-put", "hx-patch", "hx-delete")  # After any framework's prefix.
_TELLING_ATTRIBUTES = (*_ACTING_ATTRIBUTES, "-method", "onclick")
ACTS = "acts:"  # In a link's `rel`, before the sign that its markup gave.
ENDS_LOGIN = Verdict("action", "the login was lost right after it, twice")  # For a logout that had no sign.

Parameters = Sequence[tuple[str, str]]


def sign_in_markup(attributes: Mapping[str, str]) -> str | None:
    """An anchor that a script would send by another method, or only after asking."""
    for name in attributes:
        if not name.endswith(_TELLING_ATTRIBUTES):
            continue
        value = attributes[name].strip().lower()
        if name.endswith(_ACTING_ATTRIBUTES):
            return name
        if value in ("post", "put", "patch", "delete"):
            return f"{name}={value}"
        if re.search(r"confirm\w{0,30} ?\(", value):
            return f"{name}=confirm"
    return None


@lru_cache(maxsize=4096)  # A site's menus have the same labels on every page.
def command_in(label: str) -> str | None:
    words = " ".join(re.findall(r"\w+", label.lower()))
    return words.replace(" ", "-") if re.fullmatch(known.LABEL, words) else None


def obeys_label(url: str, command: str, *, is_logged_in: bool) -> bool:
    """Whether a link with that label is to be believed. A URL that has the word itself is judged by its own words."""
    path, mark, _ = unquote(target_of(url)).lower().partition("?")
    letters = re.sub(r"[\W_]", "", unquote(target_of(url)).lower())
    if command.partition("-")[0] in letters or not (is_logged_in or mark):
        return False
    *folders, name = path.strip("/").split("/")
    return bool(name or mark) and known.MANUALS.isdisjoint(folders) and not _is_entry(folders, name, is_logged_in)


def sign_in_rel(rel: str) -> str | None:
    _, mark, rest = rel.partition(ACTS)
    return f"the link has {rest.partition(' ')[0]}" if mark else None


def may_act(url: str) -> bool:
    """A quick test. Where it is False, the URL has no sign for a visitor without a login."""
    return "?" in url or _HINT.search(url.lower(), url.find("/", 8)) is not None


def names_logout(url: str) -> bool:
    """Whether the word is there at all, which is less than a sign."""
    words = " ".join(_WORD.findall(unquote(target_of(url))))
    return has_word(known.ENDS_SESSION, words.lower())


def sign_in_url(url: str, *, is_logged_in: bool) -> str | None:
    """By its words. A visitor who is logged in can do more harm, so less is enough."""
    path, _, query = target_of(url).partition("?")
    parameters = parse_qsl(query.replace(";", "&"), keep_blank_values=True)
    if segment := _acting_segment(path, is_logged_in, has_query=_names_an_object(parameters)):
        return f"its path says {segment[:100]}"
    script = _words(SCRIPT_ENDING.sub("", path.rstrip("/").rpartition("/")[2]))
    if is_logged_in and script == "new" and _is_blank_form(path, parameters):
        return "its path says new"
    is_brief = len(parameters) <= 2  # Among more, a theme is an option of some embedded widget.
    for name, value in parameters:
        if _is_command(script, name, value, is_logged_in) or _is_switch(name, value, is_logged_in, is_brief):
            return f"its query says {name[:50]}={value[:50]}"
    return None


def sign_in_token(url: str, via: str, *, is_logged_in: bool) -> str | None:
    """A token against forgery guards an action. One that the linking page's URL has too is only the session's."""
    path, _, query = target_of(url).partition("?")
    if not query or (_FILE.search(path) and not SCRIPT_ENDING.search(path)):  # Downloads are often signed by a `token`.
        return None
    for pair in query.replace(";", "&").split("&"):
        name, _, value = pair.partition("=")
        plain = name[:100].lower()
        is_secret = is_logged_in and (plain == "token" or (_RANDOM.match(value) and re.fullmatch(known.SECRET, plain)))
        if value and (is_secret or re.fullmatch(known.ANTI_FORGERY, plain)) and pair not in via:
            return f"it carries the token {name[:50]}"
    return None


@lru_cache(maxsize=4096)
def _is_command(script: str, name: str, value: str, is_logged_in: bool) -> bool:
    plain = name.lower()
    if re.fullmatch(known.COMMAND, plain):
        is_looked_up = script in known.MANUALS and plain.startswith(("cmd", "command", "func"))
        return not is_looked_up and has_word(known.ANY_VERB, _words(value))
    route = value if re.fullmatch(known.ROUTE, plain) else "" if value else name
    if re.fullmatch(r"\S+", route) and re.search(r"[/:]", route) and "//" not in route:  # A path in disguise.
        return bool(_acting_segment(route, is_logged_in, has_query=True))
    if re.fullmatch(known.CARTS, script) and any(re.fullmatch(known.CART_VERBS, each) for each in (plain, value)):
        return True
    if value.isalpha() or "_" in value:
        orders = f"{known.ENDS_SESSION}|{known.DESTROYS}" if is_logged_in else known.ENDS_SESSION
        if re.fullmatch(orders, _words(value)) and not re.fullmatch(known.TEXT, plain):
            return True
    return value.lower() not in ("0", "false", "no") and _is_order(_words(name), value, is_logged_in)


def _is_order(name: str, value: str, is_logged_in: bool) -> bool:
    """Whether a parameter's name is the verb, as in `delete_id=5`."""
    if name.endswith((" url", " uri")) or (name == "vote" and value.isdigit() and not is_logged_in):
        return False
    if re.match(rf"(?:{known.VERBS}|{known.ENDS_SESSION})\b", name):
        return True
    return is_logged_in and name != "rate" and bool(_ID.fullmatch(value) and re.fullmatch(known.WEAK_VERBS, name))


def _is_switch(name: str, value: str, is_logged_in: bool, is_brief: bool) -> bool:
    """A `theme` or a `style` is as often a subject or a kind of goods, so its value must tell."""
    words = _words(name)
    if re.fullmatch(known.SWITCH, words) or (is_logged_in and words == "currency"):
        return True
    return is_brief and bool(re.fullmatch(known.APPEARANCE, f"{words}={_words(value)}"))


def _acting_segment(path: str, is_logged_in: bool, *, has_query: bool) -> str | None:
    segments = [unquote(each.partition(";")[0]) for each in path.split("/") if each]
    for index, segment in enumerate(segments):
        if _may_be_verb(segment) and _acts(segments[:index], segment, segments[index + 1 :], is_logged_in, has_query):
            return segment
    return None


@lru_cache(maxsize=4096)  # Most segments are the same few folders.
def _may_be_verb(segment: str) -> bool:
    verbs = (known.ANY_VERB, known.ENDS_SESSION, known.CART_VERBS, known.UPKEEP, known.SWITCH, known.LIST_SWITCH)
    return has_word("|".join((*verbs, "exit|private|public")), _words(segment))


def _acts(before: list[str], segment: str, after: list[str], is_logged_in: bool, has_query: bool) -> bool:
    name = SCRIPT_ENDING.sub("", re.sub(r"^\w+:(?=(?:[A-Z][a-z]+){2}$)", "", segment))  # A namespace may come first.
    words = _words(re.sub(r"\.html?$", "", name))
    folder = _words(before[-1]) if before else ""
    is_entry = _is_entry(before, segment, is_logged_in)
    is_script = bool(SCRIPT_ENDING.search(segment))
    is_identifier = is_script or "-" not in name  # As opposed to a title's slug.
    if re.fullmatch(known.ENDS_SESSION, words) and not after:
        return not is_entry and (is_logged_in or not name.endswith(_PAGES))
    if _FILE.search(name):
        return False
    if re.fullmatch(known.CARTS, folder) and re.fullmatch(known.CART_VERBS, words):
        return True
    if after and re.fullmatch(known.ADD_TO_CART, words) and not is_entry:
        return True
    if re.fullmatch(known.VERBS, words):
        return _has_object(before, segment, after, is_logged_in, has_query)
    has_id = any(map(_ID.fullmatch, after[:1]))
    if is_entry and not (has_query or (has_id and is_identifier)):
        return False
    if re.fullmatch(known.SWITCH, words) or (re.fullmatch(known.LIST_SWITCH, words) and (has_query or "only" in words)):
        return len(after) <= 1
    if _is_pair(words, is_identifier):  # As in `deletePost.php?id=3` or `/settings/delete-account`.
        return (has_id and (is_logged_in or is_identifier)) if after else (is_logged_in or has_query)
    if not is_logged_in:
        return False
    if is_identifier and has_word(known.LOGOUT, words):
        return not after
    if is_script and re.fullmatch(rf"exit|\w+ (?:{known.VERBS}) (?:{known.THINGS})", words):
        return True
    if re.fullmatch(known.UPKEEP, words) or (folder == "visibility" and words in ("private", "public")):
        return not after
    return _has_weak_object(before, words, after, has_query or has_id, is_identifier)


def _is_pair(words: str, is_identifier: bool) -> bool:
    """A verb and its object. In a slug such as `summer-edit`, the verb is a noun."""
    first, _, second = words.partition(" ")
    if not second or " " in second:
        return False
    if second in ("edit", "vote") and not is_identifier:
        return bool(re.fullmatch(known.THINGS, first))
    return has_word(known.VERBS, words)


def _has_object(before: list[str], verb: str, after: list[str], is_logged_in: bool, has_query: bool) -> bool:
    """Whether the URL says what the verb is to be done to."""
    ids = [each for each in after[:1] + ([] if _is_date(before) else before[-1:]) if _ID.fullmatch(each)]
    if is_logged_in:
        return bool(ids) or has_query or not _is_entry(before, verb, is_logged_in)
    if not (known.MANUALS - known.DOCS).isdisjoint(map(str.lower, before)):
        return False
    is_noun = verb.lower() == "vote"
    if any(not (is_noun and _YEAR.fullmatch(each)) for each in ids):
        return True
    has_owner = len(before) >= 2 and not is_noun
    return not after and (has_query or has_owner) and not _is_entry(before, verb, is_logged_in)


def _has_weak_object(before: list[str], words: str, after: list[str], names_one: bool, is_identifier: bool) -> bool:
    """The same for the weak verbs, which need more: `/orders/5/cancel`, `/user/ban/5`, `closeIssue?id=5`."""
    verbs = f"{known.WEAK_VERBS}|{known.NOUNS_TOO}"
    if re.fullmatch(rf"(?:{verbs}) (?:{known.THINGS})", words):
        return names_one or (is_identifier and bool(after))
    if before and _ID.fullmatch(before[-1]) and not after:
        return bool(re.fullmatch(verbs, words))
    has_owner = len(before) >= 2 and not after and known.MANUALS.isdisjoint(map(str.lower, before))
    return (names_one or has_owner) and bool(re.fullmatch(known.WEAK_VERBS, words))


def _is_blank_form(path: str, parameters: Parameters) -> bool:
    """Whether a `new` has something to belong to. Alone it may be a list of what is new."""
    return bool(re.search(r"/\d+/\w+/new/?$", path)) or any(name.endswith(("_id", "_id]")) for name, _ in parameters)


def _is_entry(before: Sequence[str], name: str, is_logged_in: bool) -> bool:
    """Whether it is the name of an article, a tag or a page of a manual."""
    folders = [each.lower() for each in before]
    if not folders or ":" in name:
        return False
    if folders[-1] in known.LISTS or folders[-1] in known.MANUALS or _is_date(folders):
        return True
    if folders[-1] in known.SECTIONS:
        return not (is_logged_in and name.islower() and re.fullmatch(known.ENDS_SESSION, _words(name)))
    is_no_route = name.endswith(_PAGES) or name.isupper() or _is_in_a_manual(folders)
    return (is_no_route or not is_logged_in) and not known.MANUALS.isdisjoint(folders)


def _is_in_a_manual(folders: Sequence[str]) -> bool:
    """Beyond doubt: `/docs/` alone may be where an application keeps its documents, and `/guides/7/` is an object."""
    is_named = folders[0] in known.MANUALS - known.DOCS or (folders[0] in known.DOCS and "api" in folders)
    return is_named and not any(map(_ID.fullmatch, folders))


def _is_date(folders: Sequence[str]) -> bool:
    return re.search(r"(?:^|/)(?:19|20)\d\d/\d\d?(?:/\d\d?)?$", "/".join(folders)) is not None


def _names_an_object(parameters: Parameters) -> bool:
    return any(
        _ID.fullmatch(value) or "@" in value or name.lower() == "sku"
        for name, value in parameters
        if name not in ("page", "v")
    )


@lru_cache(maxsize=4096)
def _words(text: str) -> str:
    """In lower case, with a space between them, even where the text is `deletePost` or `editpost`."""
    words = " ".join(_WORD.findall(text[:200])).lower()
    return re.sub(known.JOINED, lambda joined: " ".join(filter(None, joined.groups())), words)
