"""Regular expressions that are compiled at their first use.

A large one takes milliseconds, which every command and child process would otherwise pay, whether it needs it or not.
"""

import re
from typing import Any, AnyStr, cast


class LazyPattern:
    def __init__(self, pattern: str | bytes, flags: int) -> None:
        self.pattern = pattern
        self._flags = flags

    def __getattr__(self, name: str) -> Any:
        """It is asked once for each name, so a later call goes straight to the compiled pattern."""
        value = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, value)
        return value


def lazy_regex(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """As `re.compile`, but only for calling its methods: the functions of `re` do not take it."""
    return cast(re.Pattern[AnyStr], LazyPattern(pattern, flags))
