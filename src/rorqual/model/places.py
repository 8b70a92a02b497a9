"""Where a catalog or an archive is, when it is not in the collection's folder."""

import os
import re
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from rorqual.model import values

_SECRET_PARAMETER = re.compile(r"(?:ssl)?password=.*", re.DOTALL)
_SCHEMA = re.compile(r"[a-z_][a-z0-9_]{0,47}")


class BucketUrl(NamedTuple):
    name: str
    prefix: str
    endpoint: str | None
    region: str | None
    key: str | None
    secret: str | None


def catalog(value: object) -> str:
    url = values.line(value)
    scheme, separator, rest = url.partition("://")
    if not separator or scheme.lower() not in ("postgresql", "postgres"):
        raise ValueError("is not a URL such as postgresql://user@host/database")
    if not _SCHEMA.fullmatch(split_schema(url)[1]):
        raise ValueError("has a `schema` that is not up to 48 lower-case letters, digits and underscores")
    return f"postgresql://{rest}"


def archive(value: object) -> str:
    text = values.line(str(value))
    scheme, separator, rest = text.partition("://")
    if not separator and not re.match(r"(?i)[a-z0-9]+:|/*s3//", text):  # A mistyped URL may hold a key.
        return values.path(text)
    if scheme.lower() == "file":
        return values.path(unquote(rest))
    if not separator or scheme.lower() != "s3" or not bucket_of(text).name:
        raise ValueError("is neither a folder nor a URL such as s3://bucket/prefix")
    return f"s3://{rest}"


def is_bucket(place: str) -> bool:
    return place.startswith("s3://")


def bucket_of(url: str) -> BucketUrl:
    login, rest = _split_login(url)
    parts = urlsplit(f"//{rest}")
    options = dict(parse_qsl(parts.query, keep_blank_values=True))
    if options.keys() - {"endpoint", "region"}:
        raise ValueError("has a parameter other than `endpoint` and `region`")
    key, _, secret = map(unquote, login.partition(":"))
    prefix = unquote(parts.path).strip("/")
    return BucketUrl(parts.netloc, prefix, options.get("endpoint"), options.get("region"), key or None, secret or None)


def endpoint_in_environment() -> str | None:
    return next(filter(None, map(os.environ.get, ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"))), None)


def split_schema(url: str) -> tuple[str, str]:
    """The URL for libpq, and the schema that holds the collection. `schema=` is a parameter of our own."""
    start, parameters = _split_parameters(url)
    schemas = [each.removeprefix("schema=") for each in parameters if each.startswith("schema=")]
    return _joined(start, [each for each in parameters if not each.startswith("schema=")]), [*schemas, "rorqual"][0]


def without_password(place: str) -> str:
    if "://" not in place:
        return place
    login, rest = _split_login(place)
    user = "" if is_bucket(place) else login.partition(":")[0]
    start, parameters = _split_parameters(f"{place.partition('://')[0]}://{user}{'@' if user else ''}{rest}")
    return _joined(start, [each for each in parameters if not _SECRET_PARAMETER.fullmatch(each)])


def _split_login(url: str) -> tuple[str, str]:
    """People leave `/`, `?` and `@` unescaped in passwords, so a login runs to the last `@` that is in no parameter."""
    rest = url.partition("://")[2]
    end = parameters.start() if (parameters := re.search(r"\?[a-z_]+=", rest)) else len(rest)
    cut = rest.rfind("@", 0, end)
    return rest[: max(cut, 0)], rest[cut + 1 :]


def _split_parameters(url: str) -> tuple[str, list[str]]:
    login, rest = _split_login(url)
    path, _, query = rest.partition("?")
    user, colon, password = login.partition(":")
    escaped = re.sub("[/?@#]", lambda match: f"%{ord(match[0]):02X}", f"{user}{colon}{password}")
    return f"{url.partition('://')[0]}://{escaped}{'@' if login else ''}{path}", list(filter(None, query.split("&")))


def _joined(start: str, parameters: list[str]) -> str:
    return f"{start}?{'&'.join(parameters)}" if parameters else start
