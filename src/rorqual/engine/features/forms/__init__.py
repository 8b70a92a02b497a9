"""Pages behind search forms (`--forms`): which forms are safe to submit, and what to type into them.

A submission is an offer like any link's. What it has taught is kept in its host's notes.
"""
