"""Captures as WARC files and WACZ packages that stand alone, and that other tools replay."""
