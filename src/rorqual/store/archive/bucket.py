"""The objects under one prefix of an S3 bucket."""

import io
import os
import re
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import closing, contextmanager, suppress
from datetime import timedelta
from typing import IO, TYPE_CHECKING, Any, cast
from urllib.parse import urlsplit

from obstore.exceptions import BaseError, NotFoundError, PermissionDeniedError
from obstore.store import S3Store

from rorqual.model import places
from rorqual.model.errors import UnavailableError, UsageError
from rorqual.policy.addresses import check_loopback_only, loopback_only

if TYPE_CHECKING:
    from obstore.store import ClientConfig

_CHUNK_SIZE = 16 << 20
_MOST_CHUNKS = 10_000  # Of one multipart upload.
_LONGEST_SILENCE = 60.0
_LEAST_UPLOAD_SPEED = 1000  # Bytes a second. This ends an upload that hangs while the server answers all else.
_NO_LIMIT = timedelta(days=365)  # The library has no word for none.
_ENDPOINT = re.compile(r"https?://[\w.:\[\]-]+(/[\w./%~-]*)?", re.ASCII)
_REGION = re.compile(r"[A-Za-z0-9._-]+")
_VARIABLES = ("AWS_ACCESS_KEY_ID", "AWS_SESSION_TOKEN", "AWS_REGION", "AWS_DEFAULT_REGION")

_DENIED = "access is denied; check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
_WRONG_REGION = "the bucket is in another region; name it with ?region= or AWS_REGION"
_REMEDIES = {
    "NoSuchBucket": "there is no such bucket; create it first",
    "InvalidAccessKeyId": "the key is not known there; check AWS_ACCESS_KEY_ID",
    "SignatureDoesNotMatch": "the secret key is wrong; check AWS_SECRET_ACCESS_KEY",
    "AccessDenied": _DENIED,
    "ExpiredToken": "the session has expired; renew AWS_SESSION_TOKEN",
    "RequestTimeTooSkewed": "this machine's clock is too far off; set it right",
    "403 Forbidden": _DENIED,  # The answer to HEAD has no body to say more.
    "AuthorizationHeaderMalformed": _WRONG_REGION,
    "redirect without LOCATION": _WRONG_REGION,
    "Connection refused": "the connection was refused",
    "imed out": "the server does not answer",
    "TimedOut": "the server does not answer",
    "dns error": "the server's name could not be resolved",
}


class Bucket:
    def __init__(self, url: str, fallback_endpoint: str | None, longest_silence: float = _LONGEST_SILENCE) -> None:
        self._longest_silence = longest_silence
        self.name = places.without_password(url)
        place = places.bucket_of(url)
        self.endpoint = place.endpoint or places.endpoint_in_environment() or fallback_endpoint
        _check(place)
        check_loopback_only(_host_of(self.endpoint) if self.endpoint else "s3.amazonaws.com")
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
        config = {name: value for name, value in config.items() if value}
        client: ClientConfig = {"allow_http": True, "connect_timeout": "5s", "timeout": _NO_LIMIT}
        with self._errors():
            self._store = S3Store(
                place.name,
                prefix=place.prefix or None,
                client_options=client | {"read_timeout": timedelta(seconds=longest_silence)},
                retry_config={"max_retries": 2, "retry_timeout": timedelta(seconds=4)},
                **config,
            )
            # The read timeout runs while a request is still being sent, so uploads cannot have one.
            self._uploads = S3Store(
                place.name,
                prefix=place.prefix or None,
                client_options=client,
                retry_config={"max_retries": 2, "retry_timeout": timedelta(minutes=5)},
                **config,
            )

    def top_sizes(self) -> dict[str, int]:
        """Of the objects that are in no folder."""
        with self._errors():
            return {each["path"]: each["size"] for each in self._store.list_with_delimiter()["objects"]}

    def sizes_under(self, folder: str) -> dict[str, int]:
        with self._errors():
            return {each["path"]: each["size"] for each in self._store.list(folder).collect()}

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
        size = len(content) if isinstance(content, bytes) else _size_left(content)
        chunk_size = max(_CHUNK_SIZE, size // _MOST_CHUNKS + 1)
        source = _RevocableFile(io.BytesIO(content) if isinstance(content, bytes) else content)
        upload: Future[object] = Future()

        def send() -> None:
            try:
                upload.set_result(
                    self._uploads.put(key, cast(IO[bytes], source), chunk_size=chunk_size, max_concurrency=4)
                )
            except BaseException as error:
                upload.set_exception(error)

        # Not put_async, which could be cancelled, but aborts the process if that exits soon afterwards.
        threading.Thread(target=send, daemon=True).start()
        with self._errors(), closing(source):
            self._wait_for(upload, key, self._longest_silence + size / _LEAST_UPLOAD_SPEED)

    def delete(self, keys: Sequence[str]) -> None:
        if keys:
            with self._errors():
                self._store.delete(keys)

    def _wait_for(self, upload: Future[object], key: str, longest: float) -> None:
        """The library hides an upload's progress, so it may go on while the server answers other requests."""
        began = time.monotonic()
        last_answer = began
        while not wait([upload], self._longest_silence / 12).done:
            if self._answers(key):
                last_answer = time.monotonic()
            is_overdue = time.monotonic() > min(last_answer + self._longest_silence, began + longest)
            if is_overdue and not upload.done():
                raise TimeoutError("timed out")
        upload.result()

    def _answers(self, key: str) -> bool:
        try:
            with suppress(NotFoundError, PermissionDeniedError, FileNotFoundError):
                self._store.head(key)
        except BaseError:
            return False
        return True

    @contextmanager
    def _errors(self) -> Iterator[None]:
        """All count as temporary, even a refused key: a server that is starting will know that in a moment."""
        try:
            yield
        except (BaseError, FileNotFoundError, TimeoutError) as error:
            text = str(error)
            if isinstance(error, NotFoundError | FileNotFoundError) and "NoSuchBucket" not in text:
                raise FileNotFoundError(2, "there is no such object") from None
            known = (remedy for words, remedy in _REMEDIES.items() if words in text)
            reason = next(known, " ".join(text.partition("\n\nDebug")[0].split())[:300].rstrip("."))
            where = f" at {self.endpoint}" if self.endpoint and "endpoint=" not in self.name else ""
            raise UnavailableError(f"Cannot reach the archive {self.name}{where}: {reason}.") from None


class _RevocableFile:
    """A file as one upload sees it. An upload that was given up may go on, and must not seek under the next one."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._lock = threading.Lock()

    def read(self, size: int = -1) -> bytes:
        with self._lock:
            return self._file.read(size)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        with self._lock:
            return self._file.seek(offset, whence)

    def close(self) -> None:
        with self._lock:
            self._file = io.BytesIO()
            self._file.close()  # Any use of it now raises.


def _check(place: places.BucketUrl) -> None:
    """The library panics on what it cannot put into a URL or a header."""
    if not re.fullmatch(r"[A-Za-z0-9._:-]+", place.name):
        raise UsageError("The archive's bucket has a name that is not letters, digits, dots and dashes; correct it.")
    if place.prefix and (not place.prefix.isprintable() or {"", ".", ".."} & set(place.prefix.split("/"))):
        raise UsageError("The archive's prefix holds //, a . or .. between slashes, or a control character; remove it.")
    given = {"The archive's key": place.key, "The archive's region": place.region}
    for name, value in (given | {name: os.environ.get(name) for name in _VARIABLES}).items():
        if value and not (_REGION.fullmatch(value) if "region" in name.lower() else value.isprintable()):
            raise UsageError(f"{name} holds a line break or another character that it cannot have; correct it.")


def _host_of(endpoint: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(endpoint)
        if _ENDPOINT.fullmatch(endpoint) and parts.hostname and parts.port != 0:
            return parts.hostname
    raise UsageError("The archive's endpoint is not a URL such as http://host:8333.")


def _size_left(file: IO[bytes]) -> int:
    start = file.tell()
    size = file.seek(0, os.SEEK_END) - start
    file.seek(start)
    return size
