"""Connecting to PostgreSQL, and saying what went wrong."""

import os
import socket
import threading
import time
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.numeric import Int8BinaryDumper, IntLoader

from rorqual.model.errors import StorageError, UnavailableError, UsageError
from rorqual.policy.addresses import check_loopback_only

_LONG_WAIT = 3.0
# Without these, a cable that is pulled goes unnoticed for a quarter of an hour.
_CLIENT = {
    "connect_timeout": "5",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "5",
    "tcp_user_timeout": "15000",
    "client_encoding": "UTF8",
    # A standby does not show the locks that keep a view's cursor behind the captures yet to be committed.
    "target_session_attrs": "primary",
}
_SERVER = {
    "tcp_keepalives_idle": "10",
    "tcp_keepalives_interval": "2",
    "tcp_keepalives_count": "5",
    "default_transaction_isolation": "read committed",
    "client_min_messages": "warning",
    "extra_float_digits": "3",  # With less than 1, times and ranks would come back rounded.
    # A role's own limits would cut off a purge or a copy, and end the idle session that holds the writer's lock.
    "statement_timeout": "0",
    "lock_timeout": "0",
    "transaction_timeout": "0",
    "idle_session_timeout": "0",
    "idle_in_transaction_session_timeout": "0",
    # A crawl's tables outgrow their statistics within seconds, and a plan made for a small one is kept.
    "enable_seqscan": "off",
    "enable_bitmapscan": "off",
    "jit": "off",
}
# URLs land all over an index, so whole pages are most of the write-ahead log, and they shrink to a third.
# Only a superuser may ask for it, and a choice that the server's owner has made stands.
_COMPRESS_LOG = (
    "SELECT set_config(name, 'lz4', false) FROM pg_settings WHERE name = 'wal_compression' AND source = 'default' "
    "AND 'lz4' = ANY(enumvals) AND current_setting('is_superuser') = 'on'"
)


def connect(url: str, session: Mapping[str, str]) -> psycopg.Connection:
    try:
        given = conninfo_to_dict(url)
    except psycopg.Error as error:
        reason, _, quoted = str(error).strip().partition(":")  # What it quotes may be the password.
        hint = ""
        if "percent" in reason:
            hint = "write a % in a password as %25"
        elif reason == "invalid URI query parameter":
            hint = quoted.strip()
        raise UsageError(f"--catalog is not a URL that PostgreSQL accepts: {reason}{hint and f' ({hint})'}.") from None
    for hosts in (given.get("host") or os.environ.get("PGHOST"), given.get("hostaddr") or os.environ.get("PGHOSTADDR")):
        for host in str(hosts or "").split(","):
            if host and not host.startswith(("/", "@")):
                check_loopback_only(host)
    connection = psycopg.connect(url, autocommit=True, **{k: v for k, v in _CLIENT.items() if k not in given})  # type: ignore[arg-type]
    if connection.info.parameter_status("server_encoding") not in ("UTF8", "SQL_ASCII"):
        connection.close()
        raise StorageError("The catalog's database cannot hold all text; make one with `createdb --encoding UTF8`.")
    connection.adapters.register_dumper(int, Int8BinaryDumper)  # One prepared statement, whatever the size.
    connection.adapters.register_loader("numeric", IntLoader)  # What SUM gives.
    settings = {**_SERVER, **session}
    sql = (
        "SELECT set_config(name, value, false) FROM unnest(%s::text[], %s::text[]) AS settings (name, value) "
        "WHERE current_setting(name, true) IS NOT NULL"  # Older servers lack some.
    )
    connection.execute(sql, [list(settings), list(settings.values())])
    connection.execute(_COMPRESS_LOG)
    return connection


class HangDetector:
    """Ends a statement whose server hangs, which would otherwise keep the connection open for ever.

    A server that is only slow is told apart by its still taking a new connection.
    """

    def __init__(self, url: str) -> None:
        self._url = url
        self._wait: tuple[float, psycopg.Connection] | None = None
        threading.Thread(target=self._watch, args=[weakref.ref(self)], daemon=True).start()

    @contextmanager
    def waiting_on(self, connection: psycopg.Connection) -> Iterator[None]:
        outer = self._wait
        self._wait = (time.monotonic(), connection)
        try:
            yield
        finally:
            self._wait = outer and (time.monotonic(), connection)

    @staticmethod
    def _watch(reference: "weakref.ref[HangDetector]") -> None:
        while detector := reference():
            wait = detector._wait
            url = detector._url
            if wait and time.monotonic() - wait[0] > _LONG_WAIT and _is_silent(url) and detector._wait is wait:
                with suppress(OSError, psycopg.Error), socket.socket(fileno=os.dup(wait[1].fileno())) as end:
                    end.shutdown(socket.SHUT_RDWR)
            del detector, wait
            time.sleep(2)


def _is_silent(url: str) -> bool:
    try:
        connect(url, {}).close()
    except psycopg.Error as error:
        return isinstance(error, psycopg.errors.ConnectionTimeout)
    return False


def explained(name: str, error: psycopg.Error, connection: psycopg.Connection | None) -> StorageError:
    reason = " ".join(str(error).partition("\n")[0].rpartition("failed: ")[2].split()).rstrip(".")
    if "password" in reason:
        return UnavailableError(f"Cannot log in to {name}: {reason}; give the password in PGPASSWORD or ~/.pgpass.")
    is_past_limit = (error.sqlstate or "").startswith("54")  # Of the program's own, which no waiting lifts.
    may_pass = isinstance(error, psycopg.OperationalError | psycopg.errors.ReadOnlySqlTransaction) and not is_past_limit
    if may_pass or (connection and connection.closed):
        if connection:
            connection.close()  # After a fail-over it would stay with the standby.
        return UnavailableError(f"Cannot reach the catalog {name}: {reason}.")
    return StorageError(f"Cannot use the catalog {name}: {reason}.")
