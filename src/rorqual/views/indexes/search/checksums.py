"""Whether an index's files are as tantivy wrote them. Its Python binding does not offer this check."""

import json
import mmap
import struct
import zlib
from pathlib import Path

_KINDS = (".idx", ".pos", ".term", ".store", ".fast", ".fieldnorm", ".del")
_END = struct.Struct("<II")  # A file ends with a JSON footer, that footer's length, and a magic number.


def is_intact(folder: Path) -> bool:
    try:
        segments = json.loads((folder / "meta.json").read_bytes())["segments"]
        names = {segment["segment_id"].replace("-", "") for segment in segments}
        files = [path for path in folder.iterdir() if path.suffix in _KINDS and path.name.partition(".")[0] in names]
        return all(map(_matches_its_footer, files))
    except (OSError, ValueError, KeyError, TypeError, struct.error):
        return False


def _matches_its_footer(path: Path) -> bool:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        footer = -_END.size - _END.unpack(content[-_END.size :])[0]
        with memoryview(content) as whole, whole[:footer] as body:
            return bool(zlib.crc32(body) == json.loads(content[footer : -_END.size])["crc"])
