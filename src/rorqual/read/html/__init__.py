"""HTML: its links, its forms and its tree.

`tokenizer.py` is the one definition of a tag, and lexbor the one tree builder. A page goes through `nesting.py` before
a tree is built of it. This imports the small modules of `read`, and none of its other packages.
"""
