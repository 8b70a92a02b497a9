"""The store that a crawler may write to by SPARQL Update, which knows when each quad came."""

import re
import threading
import time
from collections.abc import Iterator

from pyoxigraph import Quad, Store

from rorqual.lab.orca.keywords import FEDERATING, lacks_keywords
from rorqual.lab.orca.rdf import XSD

# The engine rewrites the literals of datatypes that it knows, "007" as "7", so it is shown another namespace.
_OPAQUE_XSD = "http://xsd.orca.invalid/#"
_NEEDS_DATA = re.compile("where|delete|clear|drop|copy|move|add", re.IGNORECASE)


class Sink:
    def __init__(self) -> None:
        self.updates = 0
        self._store = Store()
        self._arrivals: dict[Quad, float] = {}
        self._lock = threading.Lock()

    def update(self, text: str) -> None:
        """Raises SyntaxError, OSError or RuntimeError, as the engine does."""
        text = text.replace(XSD, _OPAQUE_XSD)
        now = time.time()
        if not lacks_keywords(FEDERATING, text, Store.update):
            raise SyntaxError("This update is malformed, or uses LOAD or SERVICE, which the sink refuses.")
        with self._lock:
            # A plain insertion runs on an empty store first. Otherwise finding its quads would mean reading all.
            changed = Store() if lacks_keywords(_NEEDS_DATA, text, Store.update) else self._store
            changed.update(text)
            if changed is not self._store:
                self._store.extend(changed)
                for graph in changed.named_graphs():
                    self._store.add_graph(graph)
            for quad in changed:
                self._arrivals.setdefault(quad, now)
            self.updates += 1

    def lines(self) -> Iterator[tuple[float, bytes]]:
        """What it holds, as N-Quads, each with the time when it first came, in that order."""
        with self._lock:
            held = sorted(((self._arrivals[quad], quad) for quad in self._store), key=lambda each: each[0])
        return ((moment, f"{quad} .".replace(_OPAQUE_XSD, XSD).encode()) for moment, quad in held)
