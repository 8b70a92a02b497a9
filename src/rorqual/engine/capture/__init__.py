"""From an exchange to a capture: decoding, digests and reading. A crawl, an import and a rebuild all go this way.

It uses no catalog, archive or network. Whatever it must look up, the caller hands in.
"""
