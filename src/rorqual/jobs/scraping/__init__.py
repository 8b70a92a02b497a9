"""Handing pages to the user's callbacks, in the caller's process: during a crawl, or again from the archive.

`agenda` says which call is next, `calling` makes it, `asking` takes its requests, and `results` commits what it gave.
`runner` drives them.
"""
