"""The archive as a web archive serves it: replay of captures, Memento and the CDX API.

It only reads, through the Python API. Archived bytes leave from here alone, always inside a sandbox: that of
`captures`, with no scripts, or that of `isolation`.
"""
