"""Decisions: what to fetch, when, and in what order, and what URLs, robots.txt and credentials mean.

Nothing here does I/O, and time is an argument, so that a test can run a week in milliseconds. It imports only `model`.
"""
