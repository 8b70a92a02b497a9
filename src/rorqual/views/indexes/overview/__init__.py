"""Counts, lists of URLs and the grouped link graph: one view that follows the log, and is quick to ask."""
