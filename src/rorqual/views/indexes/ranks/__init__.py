"""What the whole link graph says of each page: its rank, the pages that link to it, and the way to it from a seed.

`measures` works that out, `update` keeps it, and `view` answers from it. None of them needs the `graph` extra.
"""
