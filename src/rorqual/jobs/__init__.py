"""Whole operations on a collection, run in the caller's process on behalf of `api`.

They may use `export`, `views`, `engine` and all below. Of the packages here, only `maintenance` imports another:
a rebuild is an import of the collection's own files.
"""
