"""Captures as WARC files and WACZ packages that stand alone, and that other tools replay.

`files` is the way in, `writer` writes the records of one file, and `wacz` packs such a file with its index.
"""
