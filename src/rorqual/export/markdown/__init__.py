"""Pages as a folder of Markdown files, which a later export keeps current.

`pages` decides what is written or pruned, and `folder` tells our files from those that someone has edited.
"""
