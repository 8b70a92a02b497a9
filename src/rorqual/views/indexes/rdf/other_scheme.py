"""Sites write one vocabulary with http and with https, as they do schema.org. To RDF those are different terms."""

import re
from collections import defaultdict

from pyoxigraph import NamedNode, Store

from rorqual.views.indexes.rdf.query_text import WrittenIri, iris_in
from rorqual.views.indexes.rdf.result_table import Mended

_VOCABULARY = re.compile(r"https?://.*[/#]")
_MOST_TERMS = 200


def mend(store: Store, sparql: str) -> tuple[Mended | None, bool]:
    """Also whether the query names a term that is there only in the other spelling. If not, this is a mere guess."""
    vocabularies = defaultdict[str, list[WrittenIri]](list)
    for written in list(iris_in(sparql))[:_MOST_TERMS]:
        if (vocabulary := _VOCABULARY.match(written.iri)) and sparql.startswith(("http:", "https:"), written.start):
            vocabularies[vocabulary[0]].append(written)
    twins = {
        name: [each.iri for each in used if _has(store, _swapped(each.iri))] for name, used in vocabularies.items()
    }
    needed = [name for name, iris in twins.items() if not all(_has(store, iri) for iri in iris)]
    chosen = needed or [name for name, iris in twins.items() if iris]
    for start in sorted({each.start for name in chosen for each in vocabularies[name]}, reverse=True):
        sparql = sparql[:start] + _swapped(sparql[start:])
    found = dict.fromkeys(_swapped(iri) for name in chosen for iri in twins[name])
    return Mended(sparql, list(found)) if chosen else None, bool(needed)


def _swapped(text: str) -> str:
    return "http" + text[5:] if text.startswith("https") else "https" + text[4:]


def _has(store: Store, iri: str) -> bool:
    try:
        node = NamedNode(iri)
    except ValueError:
        return False
    patterns = ((node, None, None), (None, node, None), (None, None, node))
    return store.contains_named_graph(node) or any(next(store.quads_for_pattern(*each), None) for each in patterns)
