"""The dashboard's counts and link map, as an index, so that showing them takes no pass over the catalog.

`update` keeps the sums in `tables`. `tallies`, `listing` and `link_map` read them, behind `view`.
It reads the catalog, and never the archive.
"""
