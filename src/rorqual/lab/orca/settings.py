"""The parameters of a generated Web of Data, and ORCA's three presets."""

import dataclasses
import math
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

NODE_TYPES = ("dump", "sparql", "dereferencing", "ckan", "rdfa", "jsonld", "microdata")

_BOUNDS: dict[str, tuple[type, int, int]] = {
    "seed": (int, 0, 2**53),
    "nodes": (int, 1, 10_000),
    "node_degree": (int, 1, 1_000),
    "triples": (int, 1, 10_000_000),
    "resource_degree": (int, 1, 1_000),
    "predicates": (int, 1, 10_000),
    "portal_rows": (int, 1, 1_000_000),
    "compressed": (float, 0, 1),
    "disallowed": (float, 0, 1),
    "literals": (float, 0, 1),
    "blank_nodes": (float, 0, 1),
    "crawl_delay": (float, 0, 3_600),
}


class SettingsError(ValueError):
    pass


@dataclass(frozen=True)
class Settings:
    seed: int = 1
    nodes: int = 100
    weights: Mapping[str, float] = field(default_factory=lambda: {"dereferencing": 1})
    node_degree: int = 20
    triples: int = 1_000
    resource_degree: int = 9
    predicates: int = 10
    portal_rows: int = 1_000
    compressed: float = 0.3
    disallowed: float = 0.0
    literals: float = 0.0
    blank_nodes: float = 0.0
    crawl_delay: float = 0.0

    def __post_init__(self) -> None:
        for name, (kind, least, most) in _BOUNDS.items():
            value = getattr(self, name)
            if type(value) not in (int, kind) or not least <= value <= most:
                noun = "whole number" if kind is int else "number"
                raise SettingsError(f"{name} must be a {noun} from {least} to {most:,}, not {value!r}")
        if not isinstance(self.weights, Mapping) or not self.weights.keys() <= set(NODE_TYPES):
            raise SettingsError(f"weights must be a table of some of {', '.join(NODE_TYPES)}")
        if not all(type(each) in (int, float) and 0 <= each < math.inf for each in self.weights.values()):
            raise SettingsError("each of the weights must be a number of 0 or more")
        if not self.node_types:
            raise SettingsError("one of the weights must be more than 0")
        if self.nodes < len(self.node_types):
            raise SettingsError(f"nodes must be at least {len(self.node_types)}, one for each type with a weight")

    @property
    def node_types(self) -> list[str]:
        """In a fixed order, so that the order of a settings file changes nothing."""
        return [name for name in NODE_TYPES if self.weights.get(name)]


PRESETS = {
    "data-web": Settings(weights={"dump": 40, "sparql": 30, "dereferencing": 21, "ckan": 5, "rdfa": 4}),
    "efficiency": Settings(nodes=200),
    "politeness": Settings(nodes=25, node_degree=5, resource_degree=6, disallowed=0.1, crawl_delay=10),
}


def overridden(preset: Settings, path: Path) -> Settings:
    """The preset, with the values of a TOML file in place of its own."""
    try:
        changes = tomllib.loads(path.read_text(encoding="utf-8"))
        if unknown := sorted(changes.keys() - {"weights", *_BOUNDS}):
            raise SettingsError(f"there is no setting {unknown[0]}; choose from weights, {', '.join(_BOUNDS)}")
        return dataclasses.replace(preset, **changes)
    except ValueError as error:
        raise SettingsError(f"Cannot use {path}: {error}.") from None
