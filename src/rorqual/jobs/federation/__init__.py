"""Taking in what other collections have gathered, from their feeds or from SOIF files.

Both become summaries, which `admission` checks and `merge` writes to the log. Nothing here touches the archive.
"""
