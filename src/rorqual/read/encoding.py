"""Character encodings, by the Encoding standard. Names are the standard's own."""

import codecs
import re
from functools import lru_cache

import webencodings

from rorqual.model.text import codec_for

UTF8 = "UTF-8"
FALLBACK = "windows-1252"

_MARKS = ((codecs.BOM_UTF8, UTF8), (codecs.BOM_UTF16_LE, "UTF-16LE"), (codecs.BOM_UTF16_BE, "UTF-16BE"))
_MIXED_CASE = {"big5": "Big5", "shift_jis": "Shift_JIS", "gb18030": "gb18030"}
_WINDOWS_1252 = "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(256))
# The encodings that browsers detect, by Python's names.
_DETECTED = {
    **{f"cp{number}": f"windows-{number}" for number in (874, *range(1250, 1259))},
    **{f"iso8859-{number}": f"ISO-8859-{number}" for number in (2, 5, 7)},
    "koi8-r": "KOI8-R",
    "koi8-u": "KOI8-U",
    "cp866": "IBM866",
    "cp932": "Shift_JIS",
    "euc_jis_2004": "EUC-JP",
    "gb18030": "GBK",
    "big5hkscs": "Big5",
    "cp949": "EUC-KR",
}
_BEYOND_ASCII = re.compile(rb"[\x80-\xff]")
_LEAD_IN = 200  # Bytes before the first that is not ASCII, so that the sample begins with whole words.
_SAMPLE = 32_000
_LEAST_EVIDENCE = 4
_XML_DECLARATION = re.compile(rb"""\s*<\?xml[^>]*?encoding\s*=\s*["']([\w.:-]+)["']""")
_CONTENT_CHARSET = re.compile(r"""charset\s*=\s*(?:"([^"]*)"|'([^']*)'|(?!["'])([^\s;]*)|)""", re.I | re.A)


@lru_cache(maxsize=256)
def encoding_named(label: str | None) -> str | None:
    encoding = webencodings.lookup(label) if label and label.isascii() else None
    if encoding is None:
        return None
    name: str = encoding.name
    is_lower = name.startswith(("windows", "x-", "macintosh", "replacement"))
    return _MIXED_CASE.get(name) or (name if is_lower else name.upper())


def certain_encoding(body: bytes, label: str | None) -> str | None:
    """The byte-order mark's encoding, else the one in the Content-Type header."""
    for mark, name in _MARKS:
        if body.startswith(mark):
            return name
    return encoding_named(label)


def declared_encoding(label: str | None) -> str | None:
    """The encoding that a label inside a document means: text that could be read as ASCII is not UTF-16."""
    name = encoding_named(label)
    return {"UTF-16LE": UTF8, "UTF-16BE": UTF8, "x-user-defined": FALLBACK}.get(name or "", name)


def meta_encoding(attributes: dict[str, str]) -> str | None:
    name = declared_encoding(attributes.get("charset"))
    if name is None and attributes.get("http-equiv", "").lower() == "content-type":
        match = _CONTENT_CHARSET.search(attributes.get("content", ""))
        name = declared_encoding(match[1] or match[2] or match[3]) if match else None
    return name


def xml_encoding(body: bytes) -> str | None:
    if body.startswith((b"<\0?\0", b"\0<\0?")):
        return "UTF-16LE" if body[0] else "UTF-16BE"
    match = _XML_DECLARATION.match(body, 0, 1024)
    return declared_encoding(match[1].decode()) if match else None


def guess(body: bytes) -> tuple[str, str]:
    """Decode a text that declares nothing, and name its encoding."""
    text = _as_unicode(body)
    return (text, UTF8) if text else (decode(body, FALLBACK), FALLBACK)


def detect(body: bytes) -> tuple[str, str]:
    """As `guess`, but by the last step of a browser's order, for a whole document. A name or a line is too short."""
    if text := _as_unicode(body):
        return text, UTF8
    name = _legacy_encoding(body)
    return decode(body, name), name


def _as_unicode(body: bytes) -> str | None:
    """Valid UTF-8 beyond ASCII is hardly ever chance."""
    if body.isascii():
        return None
    try:
        text = codecs.utf_8_decode(body, "strict", False)[0]  # A cut body may end inside a character.
    except UnicodeDecodeError:
        return None
    return None if text.isascii() else text


def _legacy_encoding(body: bytes) -> str:
    first = None if body.isascii() else _BEYOND_ASCII.search(body)
    if first is None:
        return FALLBACK
    sample = body[max(0, first.start() - _LEAD_IN) : first.start() + _SAMPLE]
    # One stray byte, such as a pound sign, is no evidence of a language.
    if len(_BEYOND_ASCII.findall(sample)) < _LEAST_EVIDENCE:
        return FALLBACK
    import chardet  # noqa: PLC0415

    found = chardet.detect(sample, include_encodings=_DETECTED, compat_names=False, prefer_superset=False)["encoding"]
    return _DETECTED.get(found or "", FALLBACK)


def as_utf8(body: bytes, name: str) -> bytes:
    """The text in UTF-8, which may be invalid where the body was."""
    return body if name == UTF8 or (name == FALLBACK and body.isascii()) else decode(body, name).encode()


def decode(body: bytes, name: str) -> str:
    if name == FALLBACK:
        return codecs.charmap_decode(body, "strict", _WINDOWS_1252)[0]
    if name == "replacement":
        return "\ufffd" if body else ""
    return codec_for(name).decode(body, "replace")[0].removeprefix("\ufeff")
