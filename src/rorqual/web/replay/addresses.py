"""Addresses under /replay/, and the signatures in them.

A sandboxed page has no origin, so its browser sends no password with a request for a font, and applies CORS to it.
So the address of what a page embeds has a signature, which opens that one URL and which no site can guess.
"""

import hmac
import re
import secrets
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

from starlette.types import Scope

from rorqual.web.mounting import root, target_of_request

REPLAY = "/replay/"
FRAMED = "if_"  # The modifier for a capture in the frame under the banner.
NO_SCRIPTS = "ns_"  # The modifier for a banner over a page whose scripts are to stay off.

_ADDRESS = re.compile(rf"{REPLAY}(?:([0-9]+|\*)([a-z]{{2}}_)?(?:~([0-9a-f]{{32}}))?/)?(.*)", re.DOTALL)


class Address(NamedTuple):
    timestamp: str | None
    modifier: str | None
    signature: str | None
    url: str


def address_of(scope: Scope) -> Address | None:
    parts = _ADDRESS.fullmatch(target_of_request(scope))
    return Address(*parts.groups()) if parts else None


class UrlSigner:
    def __init__(self) -> None:
        # Not the server's token, or one leaked address would allow guessing that offline.
        self._key = secrets.token_bytes(32)

    def address(self, timestamp: str, url: str) -> str:
        return f"{root()}{REPLAY}{timestamp}~{self._signature(timestamp, url)}/{url}"

    def is_signed(self, address: Address | None) -> bool:
        if not (address and address.timestamp and address.signature) or address.modifier:
            return False
        return hmac.compare_digest(address.signature, self._signature(address.timestamp, address.url))

    def _signature(self, timestamp: str, url: str) -> str:
        spelt = unquote_to_bytes(f"{timestamp} {url.removesuffix('?')}")  # Browsers differ in what they escape.
        return hmac.digest(self._key, spelt, "sha256").hex()[:32]
