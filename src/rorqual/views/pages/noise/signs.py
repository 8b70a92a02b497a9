"""What an edit shows by itself: that it is noise, or that it could be if other fetches bear that out."""

import re
from enum import StrEnum

from rorqual.model.regex import lazy_regex
from rorqual.views.pages.noise import times
from rorqual.views.pages.noise.edits import Edit
from rorqual.views.pages.noise.lines import Kind, Line


class Noise(StrEnum):
    """Why a difference is no change of the page."""

    CLOCK = "clock"
    AGE = "age"
    RENDER_TIME = "render-time"
    TOKEN = "token"
    SAME_FILE = "same-file"
    RANDOM = "random"
    EVERY_FETCH = "every-fetch"
    SITE_WIDE = "site-wide"
    MARKUP = "markup"


_UNSEEN = (Kind.CODE, Kind.HIDDEN)
_TOKEN_NAME = re.compile(
    r"(?:nonce|token|secret|[cx]srf|session|sesskey|\bsid|(?:request|req|trace|ray|correlation|sess|session).?id)"
    r"\W{0,6}$",
    re.IGNORECASE,
)
# A reader may need a token or a session's id that the main text gives, but none of these.
_REQUESTS_OWN = re.compile(
    r"(?:nonce|[cx]srf(?:.?token)?|(?:request|trace|ray|correlation).?id)\W{0,6}$", re.IGNORECASE
)
# In data, a session may be a talk or a lesson.
_SESSION = re.compile(r"session(?:.?id)?\W{0,6}$", re.IGNORECASE)
# These parameters get past a cache or sign a request. Any other may choose the file.
_CACHE_BUSTER = re.compile(
    r"(?:\?|\.(?:js|css)\?v(?:er)?=|[?&](?:_+|[rtz]|ts|cb|ord|rnd|rand(?:om)?|time(?:stamp)?|sig|hmac"
    r"|[\w-]*(?:cache|bust|signature|expires)\w*)=)$",
    re.IGNORECASE,
)
_WALLET = re.compile(r"(?=.*[A-Z])[13][1-9A-HJ-NP-Za-km-z]{25,34}|bc1[a-z\d]{39,59}|0x[\da-fA-F]{40}")
# A hidden field of such a name says what is bought, or who is paid.
_IDENTIFIER = re.compile(r"^\[hidden\] (?!\S*form)\S*(?:id|account|address|wallet|merchant|sku)\]?: ", re.IGNORECASE)
_RENDERING = r"(?<!\bis )(?:(?:generat|render|serv|process|execut|creat|load)(?:ed in|(?:ing|ion)? time)|page took)"
_RENDERED = re.compile(rf"{_RENDERING}(?: about)?\W{{1,3}}$", re.IGNORECASE)
_QUERIES = re.compile(rf"{_RENDERING}\W{{1,3}}{times.TIMING}\D{{1,8}}\d+ queries", re.IGNORECASE)
_TIMING = re.compile(times.TIMING, re.IGNORECASE)
_DATE = re.compile(times.DATE, re.IGNORECASE)
_TIMING_NAME = re.compile(
    r"(?:(?:response|render|server|cpu|wall|exec|execution|query)_?time|elapsed|took)(?:_?ms)?\W{1,4}$", re.IGNORECASE
)
_BRIEF = re.compile(r"(?:about )?(?:\d\d?[.,]\d+ ?(?:s|secs?|seconds)|[\d.,]+ ?(?:ms|milliseconds))\b", re.IGNORECASE)
_DURATION = re.compile(r"\b(?:for|within|every|after|takes?|lasts?|to) $", re.IGNORECASE)
_CHAIN = re.compile(r"[»\u203a>→•·]|^[^\d:]{3,30}:")
# A site may change these on all its pages at once, and each still matters.
_CURRENCY = (
    r"[£¥\u20a0-\u20c0円元원]|(?<![a-z])(?:kr|zł|kč|рубл\w*|(?-i:USD|EUR|GBP|CHF|JPY|CNY|INR|[CA][AU]D|[SND][EOK]K))"
)
_TELLING = lazy_regex(
    rf"sha-?\d|md5|checksum|iban|price|(?:\$|{_CURRENCY}) \d|[$£¥\u20a0-\u20c0]\d|\d ?(?:{_CURRENCY})(?![a-z\d])",
    re.IGNORECASE,
)
_LONGEST_STATISTICS = 150
_SHORTEST_TOKEN = 8
_LONG_TOKEN = 16


def evident_noise(edit: Edit, fetches: times.Fetches) -> Noise | None:
    was = edit.was
    now = edit.now
    kind = edit.line.kind
    if "captcha" in edit.line.place.lower() and kind != Kind.RESOURCE:
        return Noise.TOKEN
    if edit.is_same_file:
        return Noise.SAME_FILE
    if edit.is_same_file is False:
        return Noise.TOKEN if kind == Kind.PICTURE and "captcha" in edit.line.text.lower() else None
    if not was:
        return None
    if times.is_time_of_fetch(was, now, fetches):
        return Noise.CLOCK
    if not edit.line.is_text and times.is_offset_from_fetch(was, now, fetches):
        return Noise.CLOCK
    if _BRIEF.match(now + edit.after) and _RENDERED.search(edit.before):
        return Noise.RENDER_TIME
    if edit.after.startswith(" queries") and _QUERIES.search(edit.before + now + " queries"):
        return Noise.RENDER_TIME
    if kind in (*_UNSEEN, Kind.DATA) and _TIMING_NAME.search(edit.before) and now[0].isdigit():
        return Noise.RENDER_TIME
    if times.is_same_age(was, now, fetches, stands_alone=now == edit.line.text) and not _DURATION.search(edit.before):
        return Noise.AGE
    if not _could_be_tokens(edit):
        return None
    is_in_markup = edit.before.endswith(("=", '"', ">"))  # As in a feed.
    is_for_readers = kind == Kind.TEXT and edit.line.is_main and not is_in_markup
    names = _REQUESTS_OWN if is_for_readers else _TOKEN_NAME
    is_named = names.search(edit.before) and not (kind == Kind.DATA and _SESSION.search(edit.before))
    if is_named and not _is_telling(edit):
        return Noise.TOKEN
    is_nameless = kind == Kind.HIDDEN and not _IDENTIFIER.match(edit.line.text[:100])
    if is_nameless and _looks_random(edit) and len(now) >= _LONG_TOKEN and not _is_telling(edit):
        return Noise.TOKEN
    return None


def may_vary(edit: Edit) -> bool:
    """Whether a term is noise if it is seen to differ at every fetch. The main text's own figures never are."""
    return bool(edit.was) and edit.is_same_file is not False and _is_placed_to_vary(edit) and not _is_telling(edit)


def _is_placed_to_vary(edit: Edit) -> bool:
    line = edit.line
    if line.kind in _UNSEEN:
        return True
    if line.is_text:
        return (not line.is_main or _looks_random(edit) or is_statistic(edit)) and not _DATE.fullmatch(edit.now)
    if line.kind == Kind.FACT or edit.before.endswith("#"):
        return _looks_random(edit)
    if edit.is_of_asset:
        return bool(_CACHE_BUSTER.search(edit.before))
    return edit.is_in_query and (not line.is_main or _looks_random(edit))


def is_meaningless(edit: Edit) -> bool:
    """Whether a term that `may_vary` is not worth a mention, unlike text, or a figure that may be a price."""
    if edit.line.is_text or _IDENTIFIER.match(edit.line.text[:100]):
        return False
    return edit.is_of_asset or _looks_random(edit)


def is_statistic(edit: Edit) -> bool:
    """Whether it is a figure in a line such as `Time: 0.123s | Queries: 12`."""
    text = edit.line.text
    is_short = edit.line.kind == Kind.TEXT and len(text) <= _LONGEST_STATISTICS
    return is_short and edit.now[:1].isdigit() and bool(_TIMING.search(text))


def may_rotate(edit: Edit) -> bool:
    """Whether it is noise if its place is seen to hold something else at every fetch, as a trail of pages does."""
    line = edit.line
    if line.kind not in (Kind.TEXT, Kind.LINK, Kind.PICTURE):
        return False
    is_figure = line.kind == Kind.TEXT and edit.now[:1].isdigit()
    return (line.is_list or not (line.is_main or is_figure)) and not _is_telling(edit)


def is_like_a_trail(line: Line) -> bool:
    """Such a list differs only on the pages that the two crawls came to by different ways, which may be few."""
    return line.is_text and line.is_list and (not line.is_main or bool(_CHAIN.search(line.text)))


def _is_telling(edit: Edit) -> bool:
    if _WALLET.fullmatch(edit.was) and _WALLET.fullmatch(edit.now):
        return True
    # A long token may spell "md5" by chance, so only its start counts, as in "sha256-".
    term = edit.now[:4] if len(edit.now) >= _LONG_TOKEN and _looks_random(edit) else edit.now[:40]
    return bool(_TELLING.search(edit.before[-20:] + term + edit.after[:5] if edit.was else edit.line.text))


def _could_be_tokens(edit: Edit) -> bool:
    length = min(len(edit.was), len(edit.now))
    if length < _SHORTEST_TOKEN:
        return False
    are_words = all(term.isalpha() and term[1:].islower() for term in (edit.was, edit.now))
    return length >= _LONG_TOKEN or not are_words


def _looks_random(edit: Edit) -> bool:
    """Letters and digits take turns, as they do in no word, date or account number."""
    if not _could_be_tokens(edit):
        return False
    both = f"{edit.was} {edit.now}"
    turns = len(re.findall(r"\d[a-zA-Z]|[a-z][A-Z]", both))
    return turns >= 2 or bool(re.fullmatch(r"0\.\d+ 0\.\d+", both))
