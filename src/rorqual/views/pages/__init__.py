"""Captures as pages: choosing them, and reading their bodies, trees, text, links and triples.

This is the one place that parses a body for a view. It keeps nothing on disk.
It may use `store` and `read`, but not `views.indexes` or `views.reports`.
"""
