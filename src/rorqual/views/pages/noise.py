"""A page's text without what changes at every visit, such as clocks, counters and request ids."""

import re

from rorqual.views.pages.page import Page

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},?\s)?"
_DAY = r"\d\d?(?:st|nd|rd|th)?\.?"
_DATE = (
    rf"{_WEEKDAY}(?:\d{{4}}[-/]\d\d?[-/]\d\d?|\d\d?[./]\d\d?[./]\d{{4}}"
    rf"|{_DAY}\s{_MONTH},?\s\d{{4}}|{_MONTH}\s{_DAY},?(?:\s\d{{4}})?)"
)
_ZONE = r"(?:\s?[ap]m)?(?:z|\s?(?:utc|gmt)|[+-]\d\d:?\d\d)?"
_DATE_BEFORE = rf"(?:{_DATE}(?:,?\s(?:at\s)?|t))?"
_DATE_AFTER = rf"(?:,?\s{_DATE})?"
_MINUTE = rf"{_DATE_BEFORE}\d\d?:\d\d(?::\d\d(?:[.,]\d{{1,9}})?)?{_ZONE}{_DATE_AFTER}"
_SECOND = rf"{_DATE_BEFORE}\d\d?:\d\d:\d\d(?:[.,]\d{{1,9}})?{_ZONE}{_DATE_AFTER}"
_CLOCK_WORDS = r"(?:time|now|today|clock|it is|as of|generated|rendered|served|retrieved|refreshed|updated)"
_ANY_TIME = re.compile(rf"\b{_MINUTE}(?!\w)", re.IGNORECASE)
# A time to the minute may as well be an opening hour, so it takes a word, or a footer, to make it a clock.
_NOISE = re.compile(
    rf"\b(?:{_SECOND}|{_CLOCK_WORDS}(?: is| on| at)?:?\s{_MINUTE}"
    rf"|(?:today is|today:|generated(?: on| at)?:?|retrieved(?: on)?:?)\s{_DATE}"
    r"|(?:\d{1,9}|an?)\s(?:second|minute|min|hour|day|week|month|year)s?\sago"
    r"|(?:generated|rendered|served|loaded|took)\s(?:in\s)?[\d.,]{1,20}"
    r"|[\d.,]{1,20}\s(?:views|visitors|visits|hits|queries)"
    r"|(?:views|visitors?|visits|hits)(?::| number| #)\s?[\d.,]{1,20}"
    r"|[0-9a-f]{8}(?:-?[0-9a-f]{4}){2,6}[0-9a-f]{0,32}"  # A request's id.
    r"|1\d{9}(?:\.\d{1,9}|\d{3})?)(?!\w)",  # Unix time.
    re.IGNORECASE,
)


def steady_text(page: Page) -> str:
    """The words that a reader sees, without clocks, counters and ids."""
    from rorqual.read.html.tree import readable_text  # noqa: PLC0415

    root = page.tree.root.root if page.tree else None
    if root is None:
        return without_noise(" ".join(page.text.split()))
    text = without_noise(readable_text(root))
    for footer in root.css("footer, #footer, .footer, [role=contentinfo]")[:10]:
        words = without_noise(readable_text(footer))
        text = _ANY_TIME.sub("", words).join(text.rsplit(words, 1)) if words else text
    return text


def without_noise(text: str) -> str:
    return _NOISE.sub("", text)
