"""FTP (RFC 959, 2428, 3659), passive and binary.

Not libcurl's, which cannot be asked whether a name is a folder or which folder a link leads to, and not
ftplib, which has no deadline for a whole transfer and no bound on a reply.
"""

import re
import time
from datetime import UTC, datetime
from email.utils import format_datetime
from itertools import chain

from rorqual.fetch.protocols.download import Download, ServerRefusal, beginning, not_understood
from rorqual.fetch.protocols.wire import Failure, Wire
from rorqual.model.media import FTP_LISTING, media_type_of
from rorqual.policy.schemes import escaped, path_of
from rorqual.policy.urls import origin_of

_LONGEST_REPLY = 1 << 17
_MAX_REMEMBERED = 10_000
_UNKNOWN_COMMAND = (500, 501, 502, 504)
_REPLY = re.compile(rb"[1-5]\d\d(?:[ -]|$)")
_QUOTED = re.compile(rb'"((?:[^"]|"")*+)"')
_EXTENDED_PORT = re.compile(rb"\((.)\1\1(\d{1,5})\1\)")
_PASSIVE_PORT = re.compile(rb"(?<!\d)(?:\d{1,3}, ?){4}(\d{1,3}), ?(\d{1,3})")
_UNIQUE = re.compile(rb"[ ;]unique=([^;\s]+);", re.IGNORECASE)


class Ftp:
    quit_command = b"QUIT"

    def __init__(self, wire: Wire) -> None:
        self._wire = wire
        self._home = b"/"
        self._has_mlst = False
        self._has_epsv = True
        self._identities: dict[bytes, bytes | None] = {}

    def greet(self, download: Download) -> None:
        code, reply = self._reply()
        if code == 120:  # Ready in a moment.
            code, reply = self._reply()
        if code != 220:
            raise _refusal(code, reply)
        route = download.request.route
        # By custom, the anonymous password says who is asking.
        anonymous = f"anonymous:{route.settings.contact or 'rorqual@'}"
        user, _, password = (route.login or anonymous).encode().partition(b":")
        code, reply = self._ask(b"USER " + user)
        if code == 331:
            code, reply = self._ask(b"PASS " + password)
        if code // 100 != 2:  # The reply may repeat the login, so it is not kept.
            raise ServerRefusal(503 if code // 100 == 4 and code != 430 else 401, b"%d The login was refused." % code)
        features = self._ask(b"FEAT")[1].upper().split()
        self._has_mlst = b"MLST" in features or b"MLSD" in features
        if b"UTF8" in features:
            self._ask(b"OPTS UTF8 ON")
        self._ask(b"TYPE I")
        self._home = (self._working_folder() or b"/").rstrip(b"/") + b"/"

    def fetch(self, download: Download) -> None:
        path = path_of(download.url)
        if download.url.endswith("/"):
            self._list(download, path)
        else:
            self._retrieve(download, self._home + path)

    def _list(self, download: Download, path: bytes) -> None:
        if (above := self._same_folder_above(path)) is not None:
            download.redirect(f"{origin_of(download.url)}/{escaped(above)}")
            return
        code, reply = self._enter(path)
        if code // 100 != 2:
            raise _refusal(code, reply)
        # Without an argument, which a server might take for options or a pattern.
        data, code, reply = self._open(download, b"MLSD" if self._has_mlst else b"LIST")
        if self._has_mlst and code in _UNKNOWN_COMMAND:
            data, code, reply = self._open(download, b"LIST")
        is_empty = code in (450, 550) and b"no files" in reply.lower()
        if code >= 300 and not is_empty:
            raise _refusal(code, reply)
        download.begin(FTP_LISTING)
        if not is_empty:
            download.take(data.until_closed())
            self._confirm(data, code)

    def _retrieve(self, download: Download, path: bytes) -> None:
        code, reply = self._ask(b"SIZE " + path)
        size = int(reply[4:]) if code == 213 and reply[4:].strip().isdigit() and len(reply) < 30 else None
        if size is None and self._ask(b"CWD " + path)[0] // 100 == 2:
            download.redirect(download.url + "/")
            return
        fields = self._validators(path, size) if size is not None else {}
        if "ETag" in fields and download.has_copy(fields["ETag"]):
            return
        data, code, reply = self._open(download, b"RETR " + path)
        if code >= 300:
            if size is not None and self._ask(b"CWD " + path)[0] // 100 == 2:  # Some servers give a folder a size.
                download.redirect(download.url + "/")
                return
            raise _refusal(code, reply, exists=size is not None)
        blocks = data.until_closed()
        start = beginning(blocks, 1024)
        download.begin(media_type_of(path.decode("latin-1"), start), fields, size or 0)
        download.take(chain([start], blocks))
        self._confirm(data, code)
        if download.body.size < (size or 0):
            raise Failure("truncated", f"{download.body.size:,} of {size:,} bytes came")

    def _validators(self, path: bytes, size: int) -> dict[str, str]:
        code, reply = self._ask(b"MDTM " + path)
        try:
            modified = datetime.strptime(reply[4:18].decode(), "%Y%m%d%H%M%S").replace(tzinfo=UTC)
        except ValueError:
            return {}
        if code != 213 or abs(time.time() - modified.timestamp()) < 2:  # It may change again within its second.
            return {}
        return {"ETag": f'"{reply[4:18].decode()}-{size}"', "Last-Modified": format_datetime(modified, usegmt=True)}

    def _same_folder_above(self, path: bytes) -> bytes | None:
        """A symbolic link to a folder that it lies in would give paths without end."""
        if not path or (identity := self._identity(path)) is None:
            return None
        if len(self._identities) > _MAX_REMEMBERED:
            self._identities.clear()
        self._identities[path] = identity
        for above in [b"", *(path[: slash.end()] for slash in re.finditer(b"/", path[:-1]))]:
            if above not in self._identities:
                self._identities[above] = self._identity(above)
            if self._identities[above] == identity:
                return above
        return None

    def _identity(self, path: bytes) -> bytes | None:
        if self._enter(path)[0] // 100 != 2:
            return None
        unique = _UNIQUE.search(self._ask(b"MLST")[1]) if self._has_mlst else None
        return unique[1] if unique else self._working_folder()

    def _enter(self, path: bytes) -> tuple[int, bytes]:
        return self._ask(b"CWD " + ((self._home + path)[:-1] or b"/"))

    def _working_folder(self) -> bytes | None:
        code, reply = self._ask(b"PWD")
        quoted = _QUOTED.search(reply) if code == 257 else None
        return quoted[1].replace(b'""', b'"') if quoted and quoted[1].startswith(b"/") else None

    def _open(self, download: Download, command: bytes) -> tuple[Wire, int, bytes]:
        """The data connection goes where the control connection does, whatever address the server names."""
        data = download.connect((self._wire.address,), self._passive_port())
        code, reply = self._ask(command)
        if code >= 300:
            data.close()
        return data, code, reply

    def _passive_port(self) -> int:
        extended = _EXTENDED_PORT.search(self._ask(b"EPSV")[1]) if self._has_epsv else None
        self._has_epsv = extended is not None
        if extended:
            port = int(extended[2])
        else:
            code, reply = self._ask(b"PASV")
            if code != 227 or not (numbers := _PASSIVE_PORT.search(reply)):
                raise _refusal(code, reply) if code // 100 == 4 else not_understood("passive FTP", reply)
            port = 256 * int(numbers[1]) + int(numbers[2])
        if not 1024 <= port < 65536:  # RFC 2577
            raise Failure("protocol-error", f"the server names port {port} for its data")
        return port

    def _confirm(self, data: Wire, opening_code: int) -> None:
        data.close()
        if opening_code < 200:
            code, reply = self._reply()
            if code // 100 != 2:
                raise Failure("truncated", ascii(reply[:200])[2:-1])

    def _ask(self, command: bytes) -> tuple[int, bytes]:
        self._wire.send(command)
        code, reply = self._reply()
        if code == 421:  # The server is hanging up.
            raise ServerRefusal(503, b"421 The service is not available.")
        return code, reply

    def _reply(self) -> tuple[int, bytes]:
        line = self._wire.line()
        lines = [line]
        if not _REPLY.match(line):
            raise not_understood("FTP", line)
        code = line[:3]
        size = 0
        while line[:4] not in (code, code + b" "):
            line = self._wire.line()
            lines.append(line)
            size += len(line) + 2
            if size > _LONGEST_REPLY:
                raise Failure("headers-too-large", f"a reply has more than {_LONGEST_REPLY:,} bytes")
        return int(code), b"\r\n".join(lines)


def _refusal(code: int, reply: bytes, *, exists: bool = False) -> ServerRefusal:
    if code in (450, 550, 553) and re.search(rb"(?i)no such|not found|not exist", reply):
        return ServerRefusal(404, reply)
    if code in (550, 553):  # One code stands for both "missing" and "forbidden".
        return ServerRefusal(403 if exists or re.search(rb"(?i)denied|privilege|permission", reply) else 404, reply)
    if code // 100 == 4:
        return ServerRefusal(503, reply)
    return ServerRefusal(401 if code in (530, 532) else 501, reply)
