"""Optional parts of the install."""

from collections.abc import Iterator
from contextlib import contextmanager

from rorqual.model.errors import RorqualError


@contextmanager
def extra(name: str, feature: str) -> Iterator[None]:
    """Wraps the imports that a feature needs."""
    try:
        yield
    except ImportError as error:
        raise RorqualError(
            f"{feature} needs the `{name}` extra ({error}); in a clone of Rorqual, run: pip install '.[{name}]', "
            f"or else: pip install 'rorqual[{name}] @ git+URL'"
        ) from None
