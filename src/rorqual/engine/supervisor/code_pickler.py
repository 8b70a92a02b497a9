"""A user's code as bytes that change when it is edited. They are only compared, never loaded."""

import inspect
import io
import sys
from contextlib import suppress
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle

_NOT_THE_USERS = {*sys.stdlib_module_names, "rorqual", "cloudpickle", "__main__"}


def pickle_with_sources(value: object) -> bytes:
    """What a module defines is pickled by its name alone, so that module's source is added."""
    file = io.BytesIO()
    pickler = _CodePickler(file)
    pickler.dump(value)
    for name in sorted(pickler.modules_named & sys.modules.keys()):
        if name.partition(".")[0] not in _NOT_THE_USERS:
            with suppress(OSError, TypeError):  # A compiled module has no source.
                file.write(inspect.getsource(sys.modules[name]).encode())
    return file.getvalue()


class _CodePickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.modules_named: set[str] = set()

    def reducer_override(self, part: object) -> Any:
        reduced = super().reducer_override(part)
        if isinstance(part, ModuleType):
            self.modules_named.add(part.__name__)
        elif isinstance(part, type | FunctionType) and reduced is NotImplemented:
            self.modules_named.add(part.__module__)
        elif isinstance(part, type) and len(reduced) > 2:
            # A class of the script. The last two arguments that would rebuild it are a random id and a spare.
            rebuild, arguments, *state = reduced
            return rebuild, arguments[:-2], *state
        return reduced
