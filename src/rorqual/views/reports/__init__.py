"""Answers to a user's questions, one to a file: status, why, stats, diff, visits, graph, the CDX index and the feed.

A report returns records, and leaves their layout to the caller. It may use `views.indexes` and `views.pages`.
Its queries of the catalog are in `store.catalog.queries`.
"""
