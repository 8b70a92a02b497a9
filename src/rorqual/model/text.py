"""Text on its way in from a user's file, and on its way out to a terminal."""

import codecs
from pathlib import Path

import webencodings

from rorqual.model.errors import UsageError
from rorqual.model.regex import lazy_regex

_UNPRINTABLE = lazy_regex("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# The Encoding standard's decoders accept more than Python's codecs of the same name.
_WIDER_CODECS = {"gbk": "gb18030", "big5": "big5hkscs", "shift_jis": "cp932", "euc-kr": "cp949"}


def codec_for(name: str) -> codecs.CodecInfo:
    """The codec for an encoding that the Encoding standard names."""
    encoding = webencodings.lookup(name) or webencodings.UTF8
    return codecs.lookup(_WIDER_CODECS[encoding.name]) if encoding.name in _WIDER_CODECS else encoding.codec_info


def printable(text: str) -> str:
    """Spell out control characters, so that crawled text cannot steer a terminal."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def decode_file(content: bytes, name: str) -> str:
    try:
        text: str = webencodings.decode(content, "utf-8", errors="strict")[0]
    except UnicodeDecodeError as error:
        raise UsageError(f"{name} is not UTF-8 text (see byte {error.start}); save it as UTF-8.") from None
    if "\0" in text:
        raise UsageError(f"{name} holds NUL bytes, so it is not UTF-8 text; save it as UTF-8.")
    return text


def read_file(path: str | Path) -> str:
    try:
        return decode_file(Path(path).expanduser().read_bytes(), str(path))
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
