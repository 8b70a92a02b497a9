"""The ways in which a dump may be packed, each named by its file ending."""

import bz2
import gzip
import io
import tarfile
import zipfile
from collections.abc import Callable

import brotli

_MEMBER = "dumpFile.dump"  # A name that gives no hint of the syntax.


def _zip(body: bytes) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_MEMBER), body, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def _tar(body: bytes) -> bytes:
    file = io.BytesIO()
    member = tarfile.TarInfo(_MEMBER)
    member.size = len(body)
    with tarfile.open(fileobj=file, mode="w") as archive:
        archive.addfile(member, io.BytesIO(body))
    return file.getvalue()


PACKINGS: dict[str, tuple[str, Callable[[bytes], bytes]]] = {
    "zip": ("application/zip", _zip),
    "gz": ("application/gzip", lambda body: gzip.compress(body, mtime=0)),
    "bz2": ("application/x-bzip2", bz2.compress),
    "tar": ("application/x-tar", _tar),
    "tar.gz": ("application/gzip", lambda body: gzip.compress(_tar(body), mtime=0)),
    "br": ("application/x-brotli", lambda body: brotli.compress(body, quality=5)),
}
