"""`cookies.sqlite`: the one file in which a logged-in crawl keeps what could be used to log in.

The workers of a machine share it. It is written as soon as a cookie changes, and not with the next commit, since a
server that has renewed a session may no longer take the old one.
"""

import hashlib
import os
import sqlite3
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from rorqual.model.errors import StorageError
from rorqual.store.folder import storage_error

_SCHEMA = """
PRAGMA synchronous = OFF;
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS cookies (site, name, line, PRIMARY KEY (site, name)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS marks (mark PRIMARY KEY, meaning UNIQUE);
CREATE TABLE IF NOT EXISTS logins (name PRIMARY KEY, digest);
CREATE TABLE IF NOT EXISTS form_sessions (id INTEGER PRIMARY KEY AUTOINCREMENT, url UNIQUE, evidence, began);
CREATE TABLE IF NOT EXISTS earlier_sessions (url PRIMARY KEY, began);
CREATE TABLE IF NOT EXISTS withheld (name PRIMARY KEY, kind, digest, number, page, url, body, secrets);
CREATE INDEX IF NOT EXISTS withheld_by_kind ON withheld (kind, digest);
CREATE TABLE IF NOT EXISTS secrets (site, name, value, PRIMARY KEY (site, name)) WITHOUT ROWID;
"""
_ROUNDS = 100_000  # Of the hash of a password, to make guessing slow.


class FormSession(NamedTuple):
    """One that a login by form has opened in this call."""

    id: int
    evidence: int
    began: float


class Withheld(NamedTuple):
    """A callback's request, as it is to be sent."""

    url: str
    body: bytes
    secrets: str  # A list in JSON.


class SessionFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        with self._errors():
            if not path.exists():  # Closing a descriptor would drop the locks of this process's other connections.
                path.touch(0o600)
            self._db = sqlite3.connect(path, timeout=300)
            try:
                self._db.executescript(_SCHEMA)
            except sqlite3.Error:
                self.close()
                raise

    def of_site(self, site: str) -> list[str]:
        return [line for (line,) in self._query("SELECT line FROM cookies WHERE site = ?", site)]

    def save(self, site: str, changes: Mapping[str, str | None]) -> None:
        with self._errors(), self._db:
            for name, line in changes.items():
                self._db.execute("DELETE FROM cookies WHERE site = ? AND name = ?", (site, name))
                if line:
                    self._db.execute("INSERT INTO cookies VALUES (?, ?, ?)", (site, name, line))

    def mark_for(self, meaning: str) -> str:
        """Random digits, always the same for one meaning. No page can guess them, and they tell nothing."""
        while not (rows := self._query("SELECT mark FROM marks WHERE meaning = ?", meaning)):
            self._query("INSERT OR IGNORE INTO marks VALUES (?, ?)", os.urandom(8).hex()[:15], meaning)
        return str(rows[0][0])

    def meaning_of(self, mark: str) -> str | None:
        return next((meaning for (meaning,) in self._query("SELECT meaning FROM marks WHERE mark = ?", mark)), None)

    def keep_secrets(self, site: str, by_name: Mapping[str, str]) -> None:
        """Values that are no cookies, and that the site's pages may repeat."""
        for name, value in by_name.items():
            self._query("INSERT OR REPLACE INTO secrets VALUES (?, ?, ?)", site, name, value)

    def secrets_of(self, site: str) -> dict[str, str]:
        return dict(self._query("SELECT name, value FROM secrets WHERE site = ?", site))

    def slow_digest(self, secret: str) -> bytes:
        """It tells one secret from another when neither is kept."""
        self._query("INSERT OR IGNORE INTO logins VALUES ('salt', ?)", os.urandom(16))
        [(salt,)] = self._query("SELECT digest FROM logins WHERE name = 'salt'")
        return hashlib.pbkdf2_hmac("sha256", secret.encode(), salt, _ROUNDS)

    def number_of(self, kind: str, digest: bytes) -> int:
        """Among the requests of one kind, which differ only in their secrets."""
        known = self._query("SELECT number FROM withheld WHERE kind = ? AND digest = ?", kind, digest)
        return int((known or self._query("SELECT COUNT(*) + 1 FROM withheld WHERE kind = ?", kind))[0][0])

    def withhold(self, name: str, kind: str, digest: bytes, number: int, page: str, request: Withheld) -> None:
        sql = "INSERT OR REPLACE INTO withheld VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
        self._query(sql, name, kind, digest, number, page, *request)

    def withheld(self, name: str) -> Withheld | None:
        rows = self._query("SELECT url, body, secrets FROM withheld WHERE name = ? AND url IS NOT NULL", name)
        return next(map(Withheld._make, rows), None)

    def login_page(self, origin: str) -> str | None:
        """The page from which a callback has sent a password there, in an earlier call."""
        sql = "SELECT page FROM withheld WHERE url IS NULL AND name > ? AND name < ? LIMIT 1"
        return next((page for (page,) in self._query(sql, f"{origin} ", f"{origin}!")), None)

    def erase_withheld(self, needed: Container[str]) -> None:
        """Their numbers stay, so that the same request has the same key when a callback makes it again."""
        names = [row for row in self._query("SELECT name FROM withheld WHERE url IS NOT NULL") if row[0] not in needed]
        with self._errors(), self._db:
            self._db.executemany("UPDATE withheld SET url = NULL, body = NULL, secrets = NULL WHERE name = ?", names)

    def form_session(self, url: str) -> FormSession | None:
        return next(
            map(FormSession._make, self._query("SELECT id, evidence, began FROM form_sessions WHERE url = ?", url)),
            None,
        )

    def earlier_session(self, url: str) -> float | None:
        """When the last call's began, unless another has begun since."""
        return next((began for (began,) in self._query("SELECT began FROM earlier_sessions WHERE url = ?", url)), None)

    def begin_form_session(self, url: str, evidence: int, began: float) -> None:
        sql = "INSERT OR REPLACE INTO form_sessions (url, evidence, began) VALUES (?, ?, ?)"
        self._query(sql, url, int(evidence), began)
        self._query("DELETE FROM earlier_sessions WHERE url = ?", url)

    def end_form_session(self, session: FormSession) -> None:
        self._query("DELETE FROM form_sessions WHERE id = ?", session.id)

    def log_in(self, cookie_files: object, credentials: object) -> bool:
        """Returns whether the login is new. That discards the cookies, or the old session would hide it."""
        known = dict(self._query("SELECT name, digest FROM logins"))
        digests = {
            "cookies": hashlib.sha256(ascii((cookie_files,)).encode()).hexdigest()[:32],
            "credentials": self.slow_digest(ascii(credentials)),
        }
        with self._errors(), self._db:
            # Nobody knows yet whether the last call's have lasted.
            self._db.execute("INSERT OR REPLACE INTO earlier_sessions SELECT url, began FROM form_sessions")
            self._db.execute("DELETE FROM form_sessions")
            if any(known.get(name, digest) != digest for name, digest in digests.items()):
                self._db.execute("DELETE FROM cookies")
                self._db.execute("DELETE FROM earlier_sessions")
            self._db.executemany("INSERT OR REPLACE INTO logins VALUES (?, ?)", digests.items())
        return not digests.items() <= known.items()

    def adopt(self, rows: list[tuple[Any, ...]], digest_of_cookie_files: str | None) -> None:
        """Take over the cookies that format 2 kept in the catalog."""
        with self._errors(), self._db:
            self._db.executemany("INSERT OR IGNORE INTO cookies VALUES (?, ?, ?)", rows)
            if digest_of_cookie_files:
                self._db.execute("INSERT OR IGNORE INTO logins VALUES ('cookies', ?)", [digest_of_cookie_files])

    def close(self) -> None:
        self._db.close()

    def _query(self, sql: str, *parameters: object) -> list[Any]:
        with self._errors(), self._db:
            return self._db.execute(sql, parameters).fetchall()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.OperationalError) as error:
            raise storage_error(str(self._path), error if isinstance(error, OSError) else str(error)) from error
        except sqlite3.DatabaseError as error:
            raise StorageError(
                f"{self._path} is damaged; delete it, and the crawl goes on from the login that it was given."
            ) from error
