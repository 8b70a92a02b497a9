"""Handing pages to the user's callbacks, in the caller's process: during a crawl, or again from the archive.

`agenda` says which call is next, `calling` makes it, and `results` commits what it gave. `runner` turns the three.
"""
