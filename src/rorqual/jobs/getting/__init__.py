"""`get`: the text of one page or file, with nothing kept.

`web` runs a crawl of that page alone, so it has all of a crawl's conduct. `files` reads from the disk.
"""
