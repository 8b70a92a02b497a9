"""A collection over HTTP, as an ASGI application. It is thin over the Python API."""

from rorqual.web.app import create_app

__all__ = ["create_app"]
