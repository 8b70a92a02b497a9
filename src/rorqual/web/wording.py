"""Our messages, for someone who has no terminal. The layers below write for the command line, and name its flags.

Templates call this as the filter `plain`. It is for our own sentences only, and leaves alone the URLs and the
quotations in them, which are crawled or typed text.
"""

import re

from rorqual.model.options import flag_name
from rorqual.model.outcomes import MEANINGS
from rorqual.model.settings import CALL_BOUNDS, SETTINGS

# The settings that the dashboard has, by the labels of their fields.
LABELS = {
    "exclude": "Exclusion",
    "scope": "Scope",
    "depth": "Depth",
    "max_pages": "Stop after pages",
    "max_bytes": "Stop after size",
    "max_time": "Stop after time",
    "delay": "Delay",
    "render": "Run scripts",
    "insecure": "Certificates",
    "contact": "Contact",
    "login": "Login page",
    "auth": "Password",
}
STOP_REASONS = {
    "max-pages": "at its limit of pages",
    "max-bytes": "at its limit of size",
    "max-time": "at its limit of time",
    "goal": "at its number of relevant pages",
    "min-free": "because the disk is nearly full",
    "login-lost": "because the login failed",
    "postponed": "because a site could not be reached",
    "server-errors": "because the site answered mostly with errors",
    "stop-condition": "by the program that ran it",
}

# In place of a remedy that names the flag or the command. Any other remedy that needs a terminal is left out.
_REMEDIES = {
    "--scope host": "set the scope to the whole host in Settings to take them too",
    "--scope": "Settings can widen it",
    "--render": "let scripts run in Settings",
    "--chromium": "turn scripts off in Settings",
    "--allow-private-host": "add it as a seed in Settings to allow that",
    "--exclude": "exclude the page",
    "--auth": "check the login in Settings",
    "--login": "check the login page in Settings",
    "--login none": "leave the login page empty in Settings",
    "--retry-failed": "use “Try the failures again” on the Crawl page later",
    "`rorqual recrawl --all`": "use “Visit every page again” on the Crawl page",
}
# The outcomes whose meanings would read badly with `_NOUNS` for their flags.
_MEANINGS = {
    "maybe-sent": "a POST or the like got no answer but may have arrived, so it is not sent again unasked",
    "excluded": "matches an exclusion",
    "not-included": "matches none of the patterns that the crawl is kept to",
    "no-assets": "an asset, and assets are turned off",
    "no-forms": "a form's submission, and forms were turned off",
    "language": "it, or the page that links to it, is not in a language that was asked for",
    "session-ended": "it belonged to a session of the login that has ended, by its token or as the result of a POST",
    "forgotten": "removed from the collection on request",
}
# What needs a terminal in a way that no flag shows. A test finds each of these in the layers below.
IDIOMS = {
    "run the same command again": "resume the crawl",
    ", and run the same command with the new cookies or credentials": " in Settings, and resume the crawl",
    "until `rorqual crawl URL` adds a seed": "until a seed is added",
    "give a URL to start from": "add a seed to start from",
    " USER:PASSWORD beside it; to go on without a login, say '--login none'": "; give one in Settings",
}
_PHRASES = {
    **IDIOMS,
    **{MEANINGS[outcome]: meaning for outcome, meaning in _MEANINGS.items()},
    # A sentence gives an outcome by its name and its meaning, of which the second is enough.
    **{f": {outcome}, ": ": " for outcome in MEANINGS},
}
_NOUNS = {
    "depth": "the depth limit",
    "auth": "a password",
    "login": "the login page",
    "max-response-size": "the limit on a response's size",
    "max-decoded-size": "that on its unpacked size",
    "max-url-length": "the limit on a URL's length",
    "max-dynamic-depth": "the depth limit for URLs with a query",
    "max-host-pages": "the limit on a host's pages",
    "max-host-bytes": "the limit on a host's size",
    "max-site-pages": "the limit on a site's pages",
    "max-site-hosts": "the limit on a site's hosts",
    "render-timeout": "the time limit for scripts",
    "accept": "the types to keep",
    "reject": "those to leave",
}
_SETTINGS = {flag_name(name) for name in SETTINGS | CALL_BOUNDS}

_QUOTED = r"""\b[a-z][a-z0-9+]{1,15}://\S*[^\s:;.,]|(?<!\w)'[^']{0,500}'|"[^"]{0,500}\""""
_TOKEN = re.compile(
    f"(?P<quoted>{_QUOTED})"
    f"|(?P<phrase>{'|'.join(map(re.escape, sorted(_PHRASES, key=len, reverse=True)))})"
    r"|(?P<aside> \((?:see `rorqual|apt install|brew install) [^()]{0,100}\)|, (?:or|so) name [a-z ]{1,30} with -d\b)"
    r"|(?P<command>`(?:rorqual|verify|crawl|check|createdb|ray|pip) [^`]{0,500}`|\bCollection\.\w+\(\w*\))"
    r"|(?<![^\s('])--(?P<flag>[a-z][a-z0-9-]*)(?P<value> host| none)?(?=[\s;:,)']|\.?$|\. )"
    r"|(?P<clause>; )"
)
_NEXT_CLAUSE = "\0"
# Each flag or command is marked with its remedy, if it has one, until its clause has been judged.
_MARK = re.compile("\1([^\2]*)\2")


def plain(message: object) -> str:
    """A message of ours without flags and commands. None gives no text."""
    text = re.sub("[\0-\2]", "", str(message or ""))
    name, colon, rest = text.partition(": ")
    if colon and (label := LABELS.get(name.replace("-", "_"))):
        text = f"{label}: {rest}"
    cause, *remedies = _TOKEN.sub(_reworded, text).split(_NEXT_CLAUSE)
    kept = [_cause(cause), *map(_remedy, remedies)]
    worded = "; ".join(each for each in kept if each.strip("."))
    if text.startswith("--") and text.endswith("."):
        worded = worded[:1].upper() + worded[1:]
    return worded + "." if text.endswith(".") and not worded.endswith(".") else worded


def _reworded(token: re.Match[str]) -> str:
    if token["quoted"]:
        return token[0]
    if token["phrase"]:
        return _PHRASES[token[0]].replace("; ", _NEXT_CLAUSE)
    if token["clause"] or token["aside"]:
        return _NEXT_CLAUSE if token["clause"] else ""
    words = _noun(token["flag"]) + (token["value"] or "") if token["flag"] else "another part of Rorqual"
    return f"\1{_REMEDIES.get(token[0], '')}\2{words}"


def _cause(clause: str) -> str:
    """It always stays, but may end in a remedy."""
    start, _, last = clause.rpartition(", or ")
    remedy = _remedy(last) if start else ""
    return _MARK.sub("", f"{start}, or {remedy}" if remedy else clause)


def _remedy(clause: str) -> str:
    """What it offers before the first flag stays, as another way."""
    before, *marked = _MARK.split(clause)
    if not marked:
        return clause
    other_way = before.rpartition(", ")[0]
    return f"{other_way}, or {marked[0]}" if other_way and marked[0] else marked[0]


def _noun(flag: str) -> str:
    words = flag.replace("-", " ")
    if flag in _NOUNS:
        return _NOUNS[flag]
    if flag.startswith("max-"):
        return f"the limit on {words.removeprefix('max ')}"
    return f"the {words} {'setting' if flag in _SETTINGS else 'option'}"
