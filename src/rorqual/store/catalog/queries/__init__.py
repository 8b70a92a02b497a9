"""The catalog's queries for reports, imports and maintenance, as functions that take the `Catalog`.

They are apart from the classes of the tables, so that those hold what a crawl needs, and a worker loads no more.
"""
