"""Cookie files in the Netscape format, as browsers export them and as people edit them."""

import csv
import re

from rorqual.model.errors import UsageError
from rorqual.model.text import plural, read_file
from rorqual.policy.urls import host_of, name_of, parse, site_of

HTTP_ONLY = "#HttpOnly_"

_FORMAT = "Netscape format has domain, subdomains, path, secure, expiry, name and value, between tabs"
_MAX_LINE = 5000  # libcurl reads no longer one.
_START = re.compile(r'"?(#httponly_)?([\w.:\[\]-]+)"? *?([\t,;|]| +(?=\w)) *"?(?:true|false)', re.IGNORECASE)
_EXPIRY = re.compile(r"(?:-?\d{1,19}(?:\.\d*)?(?:e\+?\d\d?)?)?", re.IGNORECASE)


def read_cookie_file(path: str) -> dict[str, list[str]]:
    """The cookies by site. A line stands for bytes, one character each, as libcurl hands them back."""
    cookies: dict[str, list[str]] = {}
    for number, line in enumerate(re.split(r"\r\n?|\n", read_file(path)), 1):
        line = line.strip()
        is_comment = line.startswith("#") and not line.lower().startswith(HTTP_ONLY.lower())
        is_title = not cookies and not re.search(r"\b(true|false)\b", line, re.IGNORECASE)
        if is_comment or is_title or not line.strip("\t,;| "):
            continue
        try:
            host, cookie = _cookie(line)
        except (ValueError, csv.Error) as error:
            raise UsageError(f"{path}, line {number}: {error}; {_FORMAT}.") from None
        cookies.setdefault(site_of(host), []).append(cookie.encode().decode("latin-1"))
    if not cookies:
        raise UsageError(f"{path} holds no cookie; {_FORMAT}.")
    return cookies


def _cookie(line: str) -> tuple[str, str]:
    """The host, and the line as libcurl wants it. No message quotes the line, which is a credential."""
    if len(line.encode()) > _MAX_LINE:
        raise ValueError(f"it is longer than {_MAX_LINE:,} bytes")
    start = _START.match(line)
    if start is None:
        raise ValueError("it does not start with a domain and TRUE or FALSE")
    if line.startswith('"') or start[3] in ",;":
        fields = next(csv.reader([line], delimiter=start[3][0], skipinitialspace=True))
    else:
        fields = line.split(None, 6) if start[3][0] == " " else line.split(start[3])
    fields = [field.strip() for field in fields]
    if len(fields) < 6 or any(fields[7:]):
        raise ValueError(f"it has {plural(len(fields), 'field')}, not 7")
    _, subdomains, path, secure, expiry, name, value = [*fields, ""][:7]
    path = path or "/"  # curl writes none for a cookie that was set with an empty one.
    expiry = re.sub(r"^\d{1,3}(?:[,.\s']\d{3}){2,}$", lambda grouped: re.sub(r"\D", "", grouped[0]), expiry)
    if not path.startswith("/") or secure.upper() not in ("TRUE", "FALSE"):
        raise ValueError("its path does not start with / or its secure flag is neither TRUE nor FALSE")
    if not _EXPIRY.fullmatch(expiry):
        raise ValueError("its expiry is not a number of seconds since 1970")
    if re.search(r"[\x00-\x1f\x7f]", name + value + path):
        raise ValueError("it holds a control character")
    host = _host(start[2])
    domain = "." * start[2].startswith(".") + name_of(host)
    seconds = str(min(max(0, int(float(expiry or 0))), 2**62))
    normal = [domain, subdomains.upper(), path, secure.upper(), seconds, name, value]
    return host, (HTTP_ONLY if start[1] else "") + "\t".join(normal)


def _host(domain: str) -> str:
    """As a URL has it. libcurl writes an IPv6 address without brackets."""
    name = domain.lstrip(".")
    url = parse(f"http://{name}/") or parse(f"http://[{name}]/")
    if url is None:
        raise ValueError("its domain is not a host's name or address")
    return host_of(url)
