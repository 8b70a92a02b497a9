"""All that a collection keeps: the WARC files (`archive`), the tables (`catalog`, on a `database`), and its folder.

`Storage` opens them together. All SQL is here, except that an index queries its own tables.
It may use `model` and `policy`. It fetches no page and parses no body.
"""
