"""Connecting to PostgreSQL, and saying what went wrong."""

import os
from collections.abc import Mapping

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.numeric import Int8BinaryDumper, IntLoader

from rorqual.model.errors import StorageError, UnavailableError, UsageError
from rorqual.policy.addresses import check_loopback_only

# Without these, a cable that is pulled goes unnoticed for a quarter of an hour.
_CLIENT = {
    "connect_timeout": "5",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "5",
    "tcp_user_timeout": "15000",
    "client_encoding": "UTF8",
}
_SERVER = {
    "tcp_keepalives_idle": "10",
    "tcp_keepalives_interval": "2",
    "tcp_keepalives_count": "5",
    "default_transaction_isolation": "read committed",
    "client_min_messages": "warning",
    # A crawl's tables outgrow their statistics within seconds, and a plan made for a small one is kept.
    "enable_seqscan": "off",
    "enable_bitmapscan": "off",
    "jit": "off",
}


def connect(url: str, session: Mapping[str, str]) -> psycopg.Connection:
    try:
        given = conninfo_to_dict(url)
    except psycopg.Error as error:
        reason = str(error).partition(":")[0].strip()  # The rest quotes the URL, password and all.
        raise UsageError(f"--catalog is not a URL that PostgreSQL accepts: {reason}.") from None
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
    sql = "SELECT set_config(name, value, false) FROM unnest(%s::text[], %s::text[]) AS settings (name, value)"
    connection.execute(sql, [list(settings), list(settings.values())])
    return connection


def explained(name: str, error: psycopg.Error, connection: psycopg.Connection | None) -> StorageError:
    reason = " ".join(str(error).partition("\n")[0].rpartition("failed: ")[2].split()).rstrip(".")
    if "password" in reason:
        return UnavailableError(f"Cannot log in to {name}: {reason}; give the password in PGPASSWORD or ~/.pgpass.")
    if isinstance(error, psycopg.OperationalError | psycopg.errors.ReadOnlySqlTransaction) or (
        connection and connection.closed
    ):
        if connection:
            connection.close()  # After a fail-over it would stay with the standby.
        return UnavailableError(f"Cannot reach the catalog {name}: {reason}.")
    return StorageError(f"Cannot use the catalog {name}: {reason}.")
