"""Search by meaning, as an index: log ─▶ `passages` ─▶ `encoder` ─▶ `tables` (SQLite) ─▶ `segments` (usearch).

The `finder` takes the pages that are nearest to a query, and ranks them together with those that have its words.
Filters, duplicates and snippets come from the search index, so this one keeps no text.
A collection's `choice` of model is a name for the `hub` or a folder, whose `layout` says how to use it.
"""
