"""Logged-in crawls."""
