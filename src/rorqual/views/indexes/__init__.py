"""The indexes: what is worked out from the log and kept in `indexes/`, where it may be deleted at any time.

`follow` keeps them up to date. Each other module or folder is one index, and holds the SQL for its own tables.
They may use `views.pages` and `store`, and never write to the catalog or the archive.
"""
