"""Full-text search, as an index: log ─▶ `documents` ─▶ `tables` (SQLite) ─▶ `replacements` ─▶ tantivy.

A typed query goes through `syntax` and `queries` to the `finder`, which gives `hits`.
On the way `spelling` corrects it, and `questions` ranks it if it is in plain language.
The tables let a page be indexed again without being read again, when its anchors or its rank change.
"""
