"""Collections over HTTP, as an ASGI application: `routes` for programs, `pages` for people, `replay` and `workspace`.

It asks the Python API for everything. From lower packages it takes only types, errors and helpers for formatting.
"""

from rorqual.web.app import create_app
from rorqual.web.workspace.app import create_workspace_app

__all__ = ["create_app", "create_workspace_app"]
