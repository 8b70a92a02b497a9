"""Readers: bytes in, links and facts out. No network I/O."""
