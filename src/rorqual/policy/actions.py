"""Links that act when they are followed: logout, delete, edit, vote, add to cart, unsubscribe.

Nothing can be learnt here by trying, so the signs are taken on trust. A verb alone is not one: `/wiki/Delete` and
`/blog/how-to-delete-a-branch` are only about it. It must be used as a command, on some object or on the session.
"""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from urllib.parse import parse_qsl, unquote

from rorqual.policy.urls import target_of

# The long patterns stay strings, which `re` compiles at their first use: together they would slow every start.
_LOGOUT = r"(?:log|sign)[ _-]?(?:out|off)|abmelden|ausloggen|deconnexion"
_VERBS = (
    rf"{_LOGOUT}|del(?:ete)?|destroy|remove|edit|(?:up|down|un)?vote|unsub(?:scribe)?|un(?:watch|follow|like|publish)"
    r"|add[ _-]?to[ _-]?(?:cart|basket|bag|wishlist|compare)"
)
# In a path these are as often nouns, such as /watch/123 and /block/456. They count only as a command's value.
_WEAK_VERBS = (
    r"add|approve|ban|block|cancel|clear|close|create|deactivate|disable|enable|fav(?:ou?rite)?|flag|follow|like"
    r"|(?:un)?lock|move|(?:un)?protect|publish|purge|rate|rename|reset|restore|revert|rollback|save|spam|submit"
    r"|subscribe|toggle|(?:un)?trash|undelete|undo|update|upload|watch|mark(?:(?:as|all|read|unread|patrolled)\w*)?"
)
_HAS_VERB = rf"\b(?:{_VERBS})\b"
_HAS_ANY_VERB = rf"\b(?:{_VERBS}|{_WEAK_VERBS})\b"
_ENDS_SESSION = rf"(?:(?:user|account|session|do|wp|special user) ?)?(?:{_LOGOUT})"
_UPKEEP = r"(?:clear|flush|purge|reset|toggle) \w+"
_THINGS = r"account|comment|document|entry|file|item|message|page|post|record|reply|row|thread|topic|user|all|me|this"
# A label is a command only as a whole: "Edit distance" and "Delete a branch" are titles.
_LABEL = (
    rf"(?:{_LOGOUT}|(?:log|sign) me out|se d[eé]connecter|déconnexion|cerrar sesi[oó]n|terminar sessão"
    r"|uitloggen|logga ut|wyloguj|выйти|выход|退出登录|ログアウト|로그아웃)"
    r"|(?:delete|remove|edit|(?:up|down)?vote(?: up| down)?|unsubscribe|add to (?:cart|basket|bag|wishlist)"
    r"|löschen|entfernen|bearbeiten|in den warenkorb|supprimer|modifier|ajouter au panier|se désabonner"
    r"|eliminar|borrar|editar|elimina|excluir|verwijderen|usuń|удалить|删除|削除|삭제)"
    rf"(?: (?:this |my )?(?:{_THINGS}))?"
)
# Most URLs have no query and none of these, and are passed at once.
_HINT = re.compile(
    r"out|off|del|destroy|remove|edit|vote|add|un[swflp]|clear|flush|purge|reset|toggle|abmelden|ausloggen|deconnexion"
)

_COMMAND = r"\w*action|act|do|op|cmd|command|task|mode|_?method|func(?:tion)?|fn"
_ROUTE = r"route|r|q|page|view|controller|title"
_ANTI_FORGERY = (
    r"\w*(?:csrf|xsrf)\w*|(?:\w*(?:wp|_))?nonce|sesskey|sectok|_token"
    r"|_*(?:authenticity|form|security|logout|requestverification)_?token"
)
_ID = re.compile(r"\d+|[0-9a-fA-F-]{16,}|(?=\D*\d)\w{12,}")
_SCRIPT = re.compile(r"\.(?:php\d?|aspx?|jsp|do|action|cgi|pl|py|cfm)$")
_FILE = re.compile(r"\.[a-z][a-z0-9]{1,4}$")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")

# A word right under one of these is an entry's name. In a manual it is that at any depth.
_MANUALS = {
    *("doc", "docs", "documentation", "reference", "ref", "manual", "man", "commands"),
    *("guide", "guides", "help", "howto", "faq", "tutorial", "tutorials"),
}
_LISTS = {"glossary", "dictionary", "define", "word", "words", "tag", "tags", "tagged", "category", "categories"}
_SECTIONS = {"wiki", "blog", "news", "articles", "topics"}  # An application may be mounted there too.
_CARTS = {"cart", "basket", "bag", "wishlist"}

_METHOD_ATTRIBUTES = ("data-method", "data-turbo-method", "data-ujs-method")
_ACTING_ATTRIBUTES = {"data-confirm", "data-turbo-confirm", "hx-confirm", "hx-post", "hx-put", "hx-patch", "hx-delete"}
ACTS = "acts:"  # In a link's `rel`, before the sign that its markup gave.


def sign_in_markup(attributes: Mapping[str, str]) -> str | None:
    """An anchor that a script would send by another method, or only after asking."""
    for name in _METHOD_ATTRIBUTES:
        if (method := attributes.get(name, "").strip().lower()) in ("post", "put", "patch", "delete"):
            return f"{name}={method}"
    if named := _ACTING_ATTRIBUTES.intersection(attributes):
        return min(named)
    return "onclick=confirm" if "confirm(" in attributes.get("onclick", "") else None


@lru_cache(maxsize=4096)  # A site's menus have the same labels on every page.
def command_in(label: str) -> str | None:
    words = " ".join(re.findall(r"\w+", label.lower()))
    return words.replace(" ", "-") if re.fullmatch(_LABEL, words) else None


def obeys_label(url: str, command: str, *, is_logged_in: bool) -> bool:
    """Whether a link with that label is to be believed. A URL that has the word itself is judged by its own words."""
    path, mark, _ = unquote(target_of(url)).lower().partition("?")
    letters = re.sub(r"[\W_]", "", unquote(target_of(url)).lower())
    if command.partition("-")[0] in letters or not (is_logged_in or mark):
        return False
    *folders, name = path.strip("/").split("/")
    return bool(name or mark) and _MANUALS.isdisjoint(folders) and not _is_entry(folders, name, is_logged_in)


def sign_in_rel(rel: str) -> str | None:
    _, mark, rest = rel.partition(ACTS)
    return f"the link has {rest.partition(' ')[0]}" if mark else None


def may_act(url: str) -> bool:
    """A quick test. Where it is False, the URL has no sign."""
    return "?" in url or _HINT.search(url.lower(), url.find("/", 8)) is not None


def sign_in_url(url: str, *, is_logged_in: bool) -> str | None:
    """By its words. A visitor who is logged in can do more harm, so less is enough."""
    path, _, query = target_of(url).partition("?")
    parameters = parse_qsl(query.replace(";", "&"), keep_blank_values=True)
    if segment := _acting_segment(path, is_logged_in=is_logged_in, has_query=_names_an_object(parameters)):
        return f"its path says {segment[:100]}"
    for name, value in parameters:
        if _is_command(name, value, is_logged_in=is_logged_in):
            return f"its query says {name[:50]}={value[:50]}"
    return None


def sign_in_token(url: str, via: str, *, is_logged_in: bool) -> str | None:
    """A token against forgery guards an action. One that the linking page's URL has too is only the session's."""
    path, _, query = target_of(url).partition("?")
    if not query:
        return None
    is_file = _FILE.search(path) and not _SCRIPT.search(path)  # Downloads are often signed by a `token`.
    for pair in query.split("&"):
        name, _, value = pair.partition("=")
        plain = name.lower()
        is_token = re.fullmatch(_ANTI_FORGERY, plain) or (is_logged_in and plain == "token")
        if is_token and value and not is_file and pair not in via:
            return f"it carries the token {name[:50]}"
    return None


def _is_command(name: str, value: str, *, is_logged_in: bool) -> bool:
    if re.fullmatch(_COMMAND, name.lower()):
        return bool(re.search(_HAS_ANY_VERB, _words(value)))
    if re.fullmatch(_ROUTE, name.lower()):  # A path in disguise, unless it is one word that may be a title or a search.
        if re.fullmatch(r"\S+[/:]\S+", value) and "//" not in value:
            return bool(_acting_segment(value, is_logged_in=is_logged_in, has_query=True))
        return name.lower() not in ("q", "title") and bool(re.fullmatch(_ENDS_SESSION, _words(value)))
    words = _words(name)
    is_order = re.fullmatch(_VERBS, words) or re.fullmatch(_VERBS, words.partition(" ")[0])
    return bool(is_order) and value.lower() not in ("0", "false", "no")


def _acting_segment(path: str, *, is_logged_in: bool, has_query: bool) -> str | None:
    segments = [unquote(each) for each in path.split("/") if each]
    for index, segment in enumerate(segments):
        before = segments[:index]
        after = segments[index + 1 :]
        name = _SCRIPT.sub("", segment)
        is_page = name.endswith((".html", ".htm"))
        words = _words(name.rpartition(".")[0] if is_page else name)
        if re.fullmatch(_ENDS_SESSION, words):
            acts = not after and (is_logged_in or not is_page) and not _is_entry(before, segment, is_logged_in)
        elif _FILE.search(name):
            acts = False
        elif re.fullmatch(_VERBS, words) or (words == "add" and before and before[-1].lower() in _CARTS):
            acts = _has_object(before, after, segment, is_logged_in=is_logged_in, has_query=has_query)
        else:  # Two words, as in `deletePost.php?id=3` or `/settings/delete-account`.
            is_upkeep = is_logged_in and re.fullmatch(_UPKEEP, words)
            is_pair = words.count(" ") == 1 and (is_upkeep or re.search(_HAS_VERB, words)) and not after
            acts = bool(is_pair) and (has_query or (is_logged_in and not _is_entry(before, segment, is_logged_in)))
        if acts:
            return segment
    return None


def _has_object(before: list[str], after: list[str], verb: str, *, is_logged_in: bool, has_query: bool) -> bool:
    """Whether the URL says what the verb is to be done to."""
    if any(map(_ID.fullmatch, after[:1])):
        return True
    if before and _ID.fullmatch(before[-1]) and not _is_date(before):
        return True
    if _is_entry(before, verb, is_logged_in):
        return False
    return is_logged_in or (not after and (has_query or (len(before) >= 2 and not _is_date(before))))


def _is_entry(before: Sequence[str], name: str, is_logged_in: bool) -> bool:
    """Whether it is the name of an article, a tag or a page of a manual."""
    folders = [each.lower() for each in before]
    if not folders or ":" in name:
        return False
    if folders[-1] in _LISTS or folders[-1] in _MANUALS or _is_date(folders):
        return True
    if folders[-1] in _SECTIONS:
        return not (is_logged_in and name.islower() and re.fullmatch(_ENDS_SESSION, _words(name)))
    return not is_logged_in and not _MANUALS.isdisjoint(folders)


def _is_date(folders: Sequence[str]) -> bool:
    return re.search(r"(?:^|/)(?:19|20)\d\d/\d\d?(?:/\d\d?)?$", "/".join(folders)) is not None


def _names_an_object(parameters: Sequence[tuple[str, str]]) -> bool:
    return any(_ID.fullmatch(value) or "@" in value for name, value in parameters if name not in ("page", "v"))


def _words(text: str) -> str:
    return " ".join(_WORD.findall(text[:200])).lower()
