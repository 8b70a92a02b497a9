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

_RETRY = "“Try the failures again” on the Crawl page"
_RECRAWL = "“Visit every page again” on the Crawl page"
# What the dashboard has a remedy of its own for. Any other remedy that needs a terminal is left out.
_PHRASES = {
    "; --scope host takes them too": "; set the scope to the whole host in Settings to take them too",
    "; --render auto runs them": "; let scripts run in Settings",
    "; see --scope and --allow": "; Settings can widen it",
    "; see --allow-private-host": "; add it as a seed in Settings to allow that",
    "; say --allow-private-host": "; add it as a seed in Settings to allow that",
    "--retry-failed tries them again": f"use {_RETRY} later",
    "only --retry-failed sends it again": "it is not sent again unasked",
    "`rorqual recrawl --all`": _RECRAWL,
    "until `rorqual crawl URL` adds a seed": "until a seed is added",
    "removed by `rorqual forget`": "removed from the collection on request",
    " (see `rorqual verify`)": "",
    "matches --exclude": "matches an exclusion",
    "matches no --include": "matches none of the patterns that the crawl is kept to",
    "--no-assets is set": "assets are turned off",
    "--forms was turned off": "forms were turned off",
    "in a --language asked for": "in a language that was asked for",
    "a session of --login": "a session of the login",
    "or --exclude the page": "or exclude the page",
    "check --auth and --login": "check the login in Settings",
    "check --auth, and give any other field that the form needs with --login-field": "check the login in Settings",
    "; check --auth, ": "; check the login in Settings; ",
    "; check --login": "; check the login page in Settings",
    "for basic authentication say --login none": "leave the login page empty in Settings",
    "give --login the page that asks for the password": "in Settings, give the page that asks for the password; ",
    "give --login a page": "in Settings, give a login page",
    " USER:PASSWORD beside it; to go on without a login, say '--login none'": "; give one in Settings",
    ", so name its folder with -d": "",
    "give a URL to start from": "add a seed to start from",
    ", or name another collection with -d": "",
    ", or name one with -d": "",
    "run the same command again": "resume the crawl",
    ", and run the same command with the new cookies or credentials": " in Settings, and resume the crawl",
    # A sentence gives an outcome by its name and its meaning, of which the second is enough.
    **{f": {outcome}, ": ": " for outcome in MEANINGS},
    " (apt install chromium)": "",
    " (brew install --cask google-chrome)": "",
    "or name it with --chromium": "or turn scripts off in Settings",
    "; try another --chromium": "; turn scripts off in Settings",
    ", try another --chromium": ", or turn scripts off in Settings; ",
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
    r"|(?P<command>`(?:rorqual|verify|crawl|check|createdb|ray|pip) [^`]{0,500}`|\bCollection\.\w+\(\w*\))"
    r"|(?<![^\s('])--(?P<flag>[a-z][a-z0-9-]*)(?=[\s;:,)']|\.?$|\. )"
    r"|(?P<clause>; )"
)
_NEXT_CLAUSE = "\0"
_NEEDS_TERMINAL = "\1"


def plain(message: object) -> str:
    """A message of ours without flags and commands. None gives no text."""
    text = re.sub("[\0\1]", "", str(message or ""))
    name, colon, rest = text.partition(": ")
    if colon and (label := LABELS.get(name.replace("-", "_"))):
        text = f"{label}: {rest}"
    cause, *remedies = _TOKEN.sub(_reworded, text).split(_NEXT_CLAUSE)
    kept = [cause.replace(_NEEDS_TERMINAL, ""), *(each for each in remedies if _NEEDS_TERMINAL not in each)]
    worded = "; ".join(each for each in kept if each.strip("."))
    if text.startswith("--") and text.endswith("."):
        worded = worded[:1].upper() + worded[1:]
    return worded + "." if text.endswith(".") and not worded.endswith(".") else worded


def _reworded(token: re.Match[str]) -> str:
    if token["quoted"]:
        return token[0]
    if token["phrase"]:
        return _PHRASES[token[0]].replace("; ", _NEXT_CLAUSE)
    if token["clause"]:
        return _NEXT_CLAUSE
    return _NEEDS_TERMINAL + (_noun(token["flag"]) if token["flag"] else "another part of Rorqual")


def _noun(flag: str) -> str:
    words = flag.replace("-", " ")
    if flag in _NOUNS:
        return _NOUNS[flag]
    if flag.startswith("max-"):
        return f"the limit on {words.removeprefix('max ')}"
    return f"the {words} {'setting' if flag in _SETTINGS else 'option'}"
