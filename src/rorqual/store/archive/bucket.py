"""The objects under one prefix of an S3 bucket."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import IO, Any
from urllib.parse import urlsplit

from obstore.exceptions import BaseError, NotFoundError
from obstore.store import S3Store

from rorqual.model import places
from rorqual.model.errors import UnavailableError, UsageError
from rorqual.policy.addresses import check_loopback_only, loopback_only

_REMEDIES = {
    "NoSuchBucket": "there is no such bucket; create it first",
    "InvalidAccessKeyId": "the key is not known there; check AWS_ACCESS_KEY_ID",
    "SignatureDoesNotMatch": "the secret key is wrong; check AWS_SECRET_ACCESS_KEY",
    "AccessDenied": "access is denied; check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
    "Connection refused": "the connection was refused",
    "imed out": "the server does not answer",
    "dns error": "the server's name could not be resolved",
}


class Bucket:
    def __init__(self, url: str, fallback_endpoint: str | None) -> None:
        self.name, place = places.without_password(url), places.bucket_of(url)
        self.endpoint = place.endpoint or places.endpoint_in_environment() or fallback_endpoint
        if self.endpoint and not re.match(r"https?://[^/@\s]+(/\S*)?$", self.endpoint):
            raise UsageError("The archive's endpoint is not a URL such as http://host:8333.")
        check_loopback_only(urlsplit(self.endpoint).hostname or "" if self.endpoint else "s3.amazonaws.com")
        has_key = place.key or os.environ.get("AWS_ACCESS_KEY_ID")
        has_role = any(name.startswith(("AWS_CONTAINER_", "AWS_WEB_IDENTITY_")) for name in os.environ)
        config: dict[str, Any] = {
            "endpoint": self.endpoint,
            "aws_endpoint_url_s3": self.endpoint,
            "region": place.region,
            "access_key_id": place.key,
            "secret_access_key": place.secret,
            # With no key, the library would ask the cloud's metadata service, which only AWS itself heeds.
            "skip_signature": bool(self.endpoint and not has_key and (loopback_only() or not has_role)),
        }
        with self._errors():
            self._store = S3Store(
                place.name,
                prefix=place.prefix or None,
                client_options={"allow_http": True, "connect_timeout": "5s", "timeout": "60s"},
                retry_config={"max_retries": 2, "retry_timeout": timedelta(seconds=4)},
                **{name: value for name, value in config.items() if value},
            )

    def sizes(self, folder: str = "") -> dict[str, int]:
        """Of the objects that are in the folder itself."""
        with self._errors():
            found = self._store.list_with_delimiter(folder or None)["objects"]
        return {each["path"]: each["size"] for each in found}

    def folders(self, folder: str) -> list[str]:
        with self._errors():
            return list(self._store.list_with_delimiter(folder)["common_prefixes"])

    def size(self, key: str) -> int | None:
        try:
            with self._errors():
                return self._store.head(key)["size"]
        except FileNotFoundError:
            return None

    def get(self, key: str, start: int, end: int) -> bytes:
        with self._errors():
            return bytes(self._store.get_range(key, start=start, end=end))

    def put(self, key: str, content: IO[bytes] | bytes) -> None:
        with self._errors():
            self._store.put(key, content, chunk_size=16 << 20, max_concurrency=4)

    def delete(self, keys: Sequence[str]) -> None:
        if keys:
            with self._errors():
                self._store.delete(keys)

    @contextmanager
    def _errors(self) -> Iterator[None]:
        """Any of these may pass: a server that is starting refuses keys that it will know in a moment."""
        try:
            yield
        except (BaseError, FileNotFoundError) as error:
            text = str(error)
            if isinstance(error, NotFoundError | FileNotFoundError) and "NoSuchBucket" not in text:
                raise FileNotFoundError(2, "there is no such object") from None
            known = (remedy for words, remedy in _REMEDIES.items() if words in text)
            reason = next(known, " ".join(text.partition("\n\nDebug")[0].split())[:300].rstrip("."))
            where = f" at {self.endpoint}" if self.endpoint and "endpoint=" not in self.name else ""
            raise UnavailableError(f"Cannot reach the archive {self.name}{where}: {reason}.") from None
