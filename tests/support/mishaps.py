"""What goes wrong with collections, for tests to bring about: damage, kills, backups and a wrong clock."""

import contextlib
import os
import re
import shutil
import subprocess
import zlib
from pathlib import Path

from rorqual.lab import Reply
from tests.helpers import command_line

# A command's processes all read this at their start.
_SITE_CUSTOMIZE = """
import os, signal, sqlite3, time

if shift := float(os.environ.get("TEST_CLOCK_SHIFT", 0)):
    true_time, true_gmtime = time.time, time.gmtime
    time.time = lambda: true_time() + shift
    time.gmtime = lambda moment=None: true_gmtime(time.time() if moment is None else moment)

if steps := int(os.environ.get("TEST_KILL_AT", 0)):
    true_connect, true_fsync = sqlite3.connect, os.fsync

    def step():
        with open(os.environ["TEST_STEPS"], "ab") as taken:
            taken.write(b".")
            if taken.tell() >= steps:
                os.killpg(0, signal.SIGKILL)

    def connect(*arguments, **options):
        connection = true_connect(*arguments, **options)
        connection.set_trace_callback(lambda sql: sql in ("BEGIN IMMEDIATE", "COMMIT") and step())
        return connection

    sqlite3.connect = connect
    os.fsync = lambda descriptor: (step(), true_fsync(descriptor))[1]
"""


def _customized(**variables):
    folder = Path("customized").absolute()
    folder.mkdir(exist_ok=True)
    (folder / "sitecustomize.py").write_text(_SITE_CUSTOMIZE)
    path = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
    return {"PYTHONPATH": path, **{name: str(value) for name, value in variables.items()}}


def clock_ahead(days):
    """An environment for `cli`. The next command, with the true clock, finds that set back."""
    return _customized(TEST_CLOCK_SHIFT=days * 86400)


def killed_at(step, *arguments):
    """Run a command until its Nth commit or sync, or the start of one, and kill all of it. False if it ended first."""
    Path("steps").unlink(missing_ok=True)
    environment = os.environ | _customized(TEST_KILL_AT=step, TEST_STEPS=Path("steps").absolute())
    done = subprocess.run(
        command_line(arguments), env=environment, start_new_session=True, input=b"", capture_output=True, timeout=120
    )
    assert b"Traceback" not in done.stderr, done.stderr.decode()
    return done.returncode == -9


def flip_byte(path, offset):
    with Path(path).open("r+b") as file:
        file.seek(offset)
        byte = file.read(1)
        file.seek(offset)
        file.write(bytes([byte[0] ^ 0x55]))


def damage_record(page, directory="crawl"):
    flip_byte(Path(directory, "archive", page.warc), page.offset + 100)


def lose_catalog(directory="crawl"):
    for path in Path(directory).glob("catalog.sqlite*"):
        if ".damaged" not in path.name:
            path.unlink()


def back_up(directory, backup):
    shutil.copytree(directory, backup, ignore=shutil.ignore_patterns("indexes"))


def restore(backup, directory, *, keeps_newer_files=False):
    """The catalog and the archive. `indexes/` stays as it is."""
    lose_catalog(directory)
    if not keeps_newer_files:
        shutil.rmtree(Path(directory, "archive"))
    shutil.copytree(backup, directory, dirs_exist_ok=True)


def files_of(directory):
    """Without SQLite's -shm and an empty -wal, which its readers make and which hold no data."""
    paths = (path for path in Path(directory).rglob("*") if path.is_file() and not path.name.endswith("-shm"))
    return {str(path): path.read_bytes() for path in paths if path.stat().st_size or not path.name.endswith("-wal")}


def files_holding(word, directory="crawl"):
    """Also inside each gzip member, as far as it can be read."""
    return [name for name, content in files_of(directory).items() if word.encode() in b"".join(_unpacked(content))]


def _unpacked(content):
    yield content
    for magic in re.finditer(b"\x1f\x8b\x08", content):
        stream = zlib.decompressobj(31)
        with contextlib.suppress(zlib.error):
            for start in range(magic.start(), len(content), 64):
                yield stream.decompress(content[start : start + 64])
                if stream.eof:
                    break


def tagged(body):
    """A route with an ETag, which answers 304 to one who has it. `body` may be a function."""

    def answer(request):
        text = body() if callable(body) else body
        tag = f'"{zlib.crc32(text.encode())}"'
        if request.headers.get("if-none-match") == tag:
            return Reply(status=304, content_type=None, headers={"ETag": tag})
        return Reply(text, headers={"ETag": tag})

    return answer
