"""HTML: its links, its forms, its tree, and a copy that is safe to replay.

`tokenizer.py` is the one definition of a tag, and lexbor the one tree builder. A page goes through `nesting.py` before
a tree is built of it. This imports the small modules of `read`, and none of its other packages.
"""
