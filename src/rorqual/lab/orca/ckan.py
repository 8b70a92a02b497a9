"""A node that acts as a CKAN portal, with one dataset for each outgoing link."""

import json
from collections.abc import Sequence
from html import escape
from typing import Any
from urllib.parse import parse_qsl

from pyoxigraph import BlankNode, Literal, NamedNode

from rorqual.lab.messages import NOT_FOUND, Reply, Request, html_page
from rorqual.lab.orca.node import Node
from rorqual.lab.orca.rdf import DCAT, DCT, TYPE

_GENERATOR = '<meta name="generator" content="ckan 2.10.4">'


class CkanNode(Node):
    @property
    def entrance(self) -> NamedNode:
        return NamedNode(f"{self.origin}/")

    def populate(self, links: Sequence[NamedNode]) -> None:
        self._datasets: dict[str, dict[str, Any]] = {}
        for number, link in enumerate(links):
            name = f"dataset-{number}"
            title = f"Dataset {number} of portal {self.number}"
            resources = [{"id": f"{name}-0", "package_id": name, "name": title, "url": link.value, "format": ""}]
            self._datasets[name] = {"id": name, "name": name, "type": "dataset", "title": title, "resources": resources}
            # Blank, because each crawler names these as it likes.
            dataset = BlankNode(f"n{self.number}d{number}")
            distribution = BlankNode(f"n{self.number}f{number}")
            self.expected += [
                (dataset, TYPE, NamedNode(f"{DCAT}Dataset")),
                (dataset, NamedNode(f"{DCT}title"), Literal(title)),
                (dataset, NamedNode(f"{DCAT}distribution"), distribution),
                (distribution, TYPE, NamedNode(f"{DCAT}Distribution")),
                (distribution, NamedNode(f"{DCAT}accessURL"), link),
            ]

    def reply(self, request: Request) -> Reply:
        path, _, query = request.target.partition("?")
        folder, _, name = path.rpartition("/")
        if folder in ("/api/3/action", "/api/action"):
            return self._act(name, dict(parse_qsl(query)))
        if path in ("/", "/dataset", "/dataset/"):
            return html_page("Portal", "Datasets", [f"/dataset/{each}" for each in self._datasets], _GENERATOR)
        if folder == "/dataset" and (dataset := self._datasets.get(name)):
            return html_page(escape(dataset["title"]), "Resources", [dataset["resources"][0]["url"]], _GENERATOR)
        return NOT_FOUND

    def _act(self, action: str, parameters: dict[str, str]) -> Reply:
        if action == "package_list":
            return _success(list(self._datasets))
        if action == "package_show":
            dataset = self._datasets.get(parameters.get("id", ""))
            return _success(dataset) if dataset else _failure(404, "Not Found Error", "Not found")
        if action != "package_search":
            return _failure(400, "Bad Request", f"Action name not known: {action}")
        numbers = parameters.get("start", "0"), parameters.get("rows", "10")
        if not all(each.isdecimal() and len(each) < 19 for each in numbers):
            return _failure(409, "Validation Error", "start and rows must be natural numbers")
        start, rows = map(int, numbers)
        page = list(self._datasets.values())[start : start + min(rows, self.settings.portal_rows)]
        return _success({"count": len(self._datasets), "results": page})


def _success(result: object) -> Reply:
    return Reply(json.dumps({"success": True, "result": result}), content_type="application/json")


def _failure(status: int, kind: str, message: str) -> Reply:
    body = json.dumps({"success": False, "error": {"__type": kind, "message": message}})
    return Reply(body, status, content_type="application/json")
