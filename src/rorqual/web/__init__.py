"""A collection over HTTP, as an ASGI application: `routes` for programs, `pages` for people, and `replay`.

It asks the Python API for everything. From lower packages it takes only types, errors and helpers for formatting.
"""

from rorqual.web.app import create_app

__all__ = ["create_app"]
