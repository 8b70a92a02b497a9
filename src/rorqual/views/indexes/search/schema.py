"""The fields of the tantivy index, and what each counts for."""

import json
from collections.abc import Callable, Sequence

import tantivy

from rorqual.views.indexes.search import languages
from rorqual.views.indexes.search.documents import OwnFields
from rorqual.views.indexes.search.labels import labels_of
from rorqual.views.indexes.search.tables import DocumentRow
from rorqual.views.indexes.search.words import Vocabulary

# Chosen on the tuning half of benchmarks/known_item.py, whose pages have no description or keywords. They repeat
# their titles in their text, and would do a little better with less for title and anchors; other pages would not.
WEIGHTS = {"title": 1.5, "headings": 0.6, "description": 0.8, "keywords": 0.6, "body": 1.0, "anchors": 0.5}
NEARNESS = {"title": 0.5, "headings": 0.5, "body": 0.5, "anchors": 0.3}  # For a query's words in a row.
# Chosen on the tuning half of benchmarks/questions.py. A word of a question is seldom the title's own term.
QUESTION_WEIGHTS = {"title": 0.15, "headings": 0.3, "description": 0.3, "keywords": 0.3, "body": 1.0, "anchors": 0.15}
NEIGHBOURS = 2, 0.8  # For two telling words that follow each other in it: the most words between them, and the weight.
PAIRS = 8, 0.5  # The same for any two.
# BM25 favours short pages, but a stub answers no question. So length counts, up to a point.
_STUB = 100  # Characters.
_AMPLE = 10_000
_LENGTH_POWER = 0.1
_PROSE_GAIN = 4  # Over a page of nothing but links: a table of contents has every word, and no answer.
PRIOR_STEP = 0.02  # What twice the PageRank adds to a score, as a share of it.

_SPELT = ("title", "description", "keywords", "body")  # The fields whose words are offered as corrections.

SHARED = "shared"  # The label of documents that may have duplicates.

Entry = list[tuple[str, str | int | float | bytes]]  # A document's fields, in a form that is quick to pickle.

_ADD: dict[type, Callable[..., None]] = {
    str: tantivy.Document.add_text,
    int: tantivy.Document.add_integer,
    float: tantivy.Document.add_float,
    bytes: tantivy.Document.add_bytes,
}


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for name in WEIGHTS:  # They are given terms, as one field holds many languages.
        builder.add_text_field(name, tokenizer_name="whitespace")
    builder.add_text_field("spellings", tokenizer_name="whitespace", index_option="basic")
    builder.add_text_field("labels", tokenizer_name="raw", index_option="basic")
    builder.add_integer_field("key", indexed=True, fast=True)
    builder.add_integer_field("kin", indexed=True, fast=True)
    builder.add_integer_field("preference", fast=True)
    builder.add_float_field("time", fast=True)
    builder.add_float_field("boost", fast=True)
    builder.add_float_field("question_boost", fast=True)
    builder.add_bytes_field("facts", stored=True)
    builder.add_bytes_field("text", stored=True)
    return builder.build()


SCHEMA = _schema()


def entry(key: int, row: DocumentRow, fields: OwnFields, anchors: Sequence[str], vocabulary: Vocabulary) -> Entry:
    stemmer = languages.stemmer_for(languages.tag_of(fields.language))
    stems = vocabulary.stems(stemmer)
    stemmed: dict[str, Sequence[str | None]] = {
        "title": [fields.title],
        "headings": fields.headings,
        "description": [fields.description],
        "keywords": [fields.keywords],
        "body": [fields.text],
        "anchors": anchors,
    }
    split = [(name, text.split()) for name, texts in stemmed.items() for text in texts if text]
    labels = {*labels_of(fields.url, fields.content_type, fields.language), f"stemmer:{stemmer}"}
    if row.is_shared:
        labels.add(SHARED)
    prior = 1 + PRIOR_STEP * row.prior
    substance = (min(max(len(fields.text), _STUB), _AMPLE) / _STUB) ** _LENGTH_POWER
    substance *= 1 + _PROSE_GAIN * (1 - fields.link_share)
    return [
        *((name, stems.of(words)) for name, words in split),
        *(("spellings", vocabulary.spellings.of(words)) for name, words in split if name in _SPELT),
        *(("labels", label) for label in labels),
        ("key", key),
        ("kin", row.kin),
        ("preference", _preference(key, row, fields.url)),
        ("time", float(fields.time)),
        ("boost", 2**prior - 2),  # tantivy multiplies by log2(2 + boost), and by 1 at least.
        ("question_boost", 2 ** (prior * substance) - 2),
        ("facts", json.dumps(fields._replace(headings=[], keywords=None)[:-1]).encode()),
        ("text", fields.text.encode()),
    ]


def document(entry: Entry) -> tantivy.Document:
    made = tantivy.Document()
    for name, value in entry:
        _ADD[type(value)](made, name, value)
    return made


def fields_in(document: tantivy.Document) -> OwnFields:
    return OwnFields._make([*json.loads(bytes(document["facts"][0])), bytes(document["text"][0]).decode()])


def _preference(key: int, row: DocumentRow, url: str) -> int:
    """Among duplicates: one that names no other as canonical, then the best linked, then the shortest URL."""
    return row.is_canonical << 56 | row.prior << 48 | max(0, 0xFFFF - len(url)) << 32 | key & 0xFFFFFFFF
