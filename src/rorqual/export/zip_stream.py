"""Files as a ZIP archive that is written from start to end, with no going back."""

import struct
import time
import zipfile
from collections.abc import Iterable
from contextlib import closing

from rorqual.model.http import Spool


def member_for(path: str) -> zipfile.ZipInfo:
    now = int(time.time())
    member = zipfile.ZipInfo(path, time.gmtime(now)[:6])
    # The time in UTC. Without some extra field in the directory, wabac.js overlooks that of ZIP64 in a file's own head.
    member.extra = struct.pack("<HHBI", 0x5455, 5, 1, now)
    member.compress_type = zipfile.ZIP_DEFLATED
    member.external_attr = 0o644 << 16
    return member


def add_file(package: zipfile.ZipFile, path: str, blocks: Iterable[bytes]) -> None:
    """It is read to its end first, so that a damaged record leaves no part of a file."""
    with closing(Spool()) as spool:
        for block in blocks:
            spool.write(block)
        member = member_for(path)
        member.file_size = spool.size  # The size decides on ZIP64.
        with package.open(member, "w") as out:
            out.writelines(spool)
