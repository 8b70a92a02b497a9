"""The credentials that pages' scripts put in headers, on their way to the worker that sends the request.

Most are public keys, so they do not make a crawl a logged-in one. Each is in a private scratch file while its worker
lives, and the catalog and the archive get a random name for it. A page that is rendered again gives it again.
"""

import hashlib
import secrets
from pathlib import Path

from rorqual.model.request_spec import RequestSpec
from rorqual.policy.tab_headers import HELD
from rorqual.policy.urls import origin_of
from rorqual.policy.withholding import is_credential_header


class HeldHeaders:
    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._names: dict[tuple[str, str], str] = {}  # By origin and value.

    def hidden(self, spec: RequestSpec) -> RequestSpec:
        origin = origin_of(spec.url)
        headers = [
            (name, self._hold(origin, value) if is_credential_header(name) else value) for name, value in spec.headers
        ]
        return spec._replace(headers=tuple(headers))

    def revealed(self, spec: RequestSpec) -> RequestSpec | None:
        """None if they were held by an earlier call, or on another machine."""
        origin = origin_of(spec.url)
        try:
            headers = [
                (name, self._file(origin, value).read_text("utf-8") if value.startswith(HELD) else value)
                for name, value in spec.headers
            ]
        except FileNotFoundError:
            return None
        return spec._replace(headers=tuple(headers))

    def close(self) -> None:
        for (origin, _), name in self._names.items():
            self._file(origin, name).unlink(missing_ok=True)

    def _hold(self, origin: str, value: str) -> str:
        if (origin, value) not in self._names:
            self._names[origin, value] = HELD + secrets.token_hex(8)
            file = self._file(origin, self._names[origin, value])
            file.touch(0o600)
            file.write_text(value, "utf-8", "replace")
        return self._names[origin, value]

    def _file(self, origin: str, name: str) -> Path:
        return self._scratch / f"header-{hashlib.sha256(f'{origin} {name}'.encode()).hexdigest()}"
