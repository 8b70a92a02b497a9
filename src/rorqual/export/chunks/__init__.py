"""Pages in pieces of a bounded size, for a search engine or a language model.

`cutting` divides a section's Markdown, `pages` gives each piece its id, and `changes` compares two points of the log.
"""

MAX_CHARS = 2000
