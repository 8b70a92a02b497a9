"""The parameters of a generated Web of Data, and the presets."""

import dataclasses
import reprlib
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rorqual.lab.orca.packings import PACKINGS
from rorqual.lab.orca.syntaxes import COMMON_SYNTAXES, SYNTAXES

NODE_TYPES = ("dump", "sparql", "dereferencing", "ckan", "rdfa", "jsonld", "microdata", "microformats")

_MAX_TRIPLES = 5_000_000  # In all nodes. The lab holds them in memory.
_MAX_WEIGHT = 1_000_000
_CHOICES = {"dump_formats": list(SYNTAXES), "packings": list(PACKINGS), "serialisations": list(SYNTAXES)}
_BOUNDS: dict[str, tuple[type, int, int]] = {
    "seed": (int, 0, 2**53),
    "nodes": (int, 1, 2_000),
    "node_degree": (int, 1, 1_000),
    "triples": (int, 1, _MAX_TRIPLES),
    "size_spread": (float, 1, 10_000),
    "resource_degree": (int, 1, 1_000),
    "predicates": (int, 1, 10_000),
    "portal_rows": (int, 1, 1_000_000),
    "compressed": (float, 0, 1),
    "disallowed": (float, 0, 1),
    "literals": (float, 0, 1),
    "typed_literals": (float, 0, 1),
    "blank_nodes": (float, 0, 1),
    "faults": (float, 0, 1),
    "offered": (int, 1, len(SYNTAXES)),
    "crawl_delay": (float, 0, 3_600),
}


class SettingsError(ValueError):
    pass


@dataclass(frozen=True)
class OrcaSettings:
    seed: int = 1
    nodes: int = 100
    weights: Mapping[str, float] = field(default_factory=lambda: {"dereferencing": 1})
    node_degree: int = 20
    triples: int = 1_000
    size_spread: float = 1
    resource_degree: int = 9
    predicates: int = 10
    portal_rows: int = 1_000
    dump_formats: Sequence[str] = ("rdf", "n3", "nt", "ttl")
    compressed: float = 0.3
    packings: Sequence[str] = tuple(PACKINGS)
    serialisations: Sequence[str] = COMMON_SYNTAXES
    offered: int = len(SYNTAXES)
    disallowed: float = 0.0
    literals: float = 0.0
    typed_literals: float = 0.0
    blank_nodes: float = 0.0
    faults: float = 0.0
    crawl_delay: float = 0.0

    def __post_init__(self) -> None:
        for name, (kind, least, most) in _BOUNDS.items():
            value = getattr(self, name)
            if type(value) not in (int, kind) or not least <= value <= most:
                noun = "whole number" if kind is int else "number"
                raise SettingsError(f"{name} must be a {noun} from {least} to {most:,}, not {reprlib.repr(value)}")
        if (total := self.nodes * self.triples) > _MAX_TRIPLES:
            raise SettingsError(f"nodes times triples is {total:,}, and may be at most {_MAX_TRIPLES:,}")
        for name, choices in _CHOICES.items():
            value = getattr(self, name)
            if not isinstance(value, list | tuple) or not value or not all(each in choices for each in value):
                raise SettingsError(f"{name} must be a list of some of {', '.join(choices)}, not {reprlib.repr(value)}")
        self._check_weights()

    def _check_weights(self) -> None:
        if not isinstance(self.weights, Mapping):
            raise SettingsError("weights must be a table, such as {dump = 2, sparql = 1}")
        if unknown := sorted(self.weights.keys() - set(NODE_TYPES)):
            raise SettingsError(f"weights takes some of {', '.join(NODE_TYPES)}, not {unknown[0]}")
        for name, weight in self.weights.items():
            if type(weight) not in (int, float) or not 0 <= weight <= _MAX_WEIGHT:
                raise SettingsError(
                    f"the weight of {name} must be a number from 0 to {_MAX_WEIGHT:,}, not {reprlib.repr(weight)}"
                )
        if not self.node_types:
            raise SettingsError("one of the weights must be more than 0")
        if self.nodes < len(self.node_types):
            raise SettingsError(f"nodes must be at least {len(self.node_types)}, one for each type with a weight")

    @property
    def node_types(self) -> list[str]:
        """In a fixed order, so that the order of a settings file changes nothing."""
        return [name for name in NODE_TYPES if self.weights.get(name)]


PRESETS = {
    "data-web": OrcaSettings(weights={"dump": 40, "sparql": 30, "dereferencing": 21, "ckan": 5, "rdfa": 4}),
    "efficiency": OrcaSettings(nodes=200),
    "politeness": OrcaSettings(nodes=25, node_degree=5, resource_degree=6, disallowed=0.1, crawl_delay=10),
    "extended": OrcaSettings(
        weights={
            "dump": 30,
            "sparql": 10,
            "dereferencing": 30,
            "ckan": 5,
            "rdfa": 5,
            "jsonld": 5,
            "microdata": 5,
            "microformats": 5,
        },
        size_spread=100,
        dump_formats=tuple(SYNTAXES),
        compressed=0.5,
        serialisations=(*COMMON_SYNTAXES, "trix", "rj"),
        offered=2,
        literals=0.3,
        typed_literals=0.1,
        blank_nodes=0.1,
        faults=0.02,
    ),
}


def overridden(preset: OrcaSettings, path: Path) -> OrcaSettings:
    """The preset, with the values of a TOML file in place of its own."""
    try:
        changes = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        names = [each.name for each in dataclasses.fields(OrcaSettings)]
        if unknown := sorted(changes.keys() - set(names)):
            raise SettingsError(f"there is no setting {unknown[0]}; choose from {', '.join(names)}")
        return dataclasses.replace(preset, **changes)
    except UnicodeDecodeError:
        raise SettingsError(f"Cannot use {path}: it is not UTF-8; save it in that encoding.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise SettingsError(f"Cannot use {path}: it is not valid TOML: {error}.") from None
    except ValueError as error:
        raise SettingsError(f"Cannot use {path}: {error}.") from None
