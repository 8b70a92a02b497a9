"""Decisions: what to fetch, when, and in what order. No I/O; time is an argument."""
