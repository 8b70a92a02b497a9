"""Full-text search: a view that follows the log, kept in `indexes/`.

    log ─▶ documents ─▶ tables (SQLite) ─▶ index (tantivy) ─▶ hits
                        texts, links       ▲
                                           typed query ─▶ syntax ─▶ queries

The tables let a page be indexed again without being read again, when its anchors or its rank change.
"""
