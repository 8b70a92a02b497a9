"""Readers: bytes in; links, facts, text and triples out. `response.py` chooses the reader for a response.

Input is hostile, so each reader bounds its time and memory. Nothing here touches the network or a collection, and
only `process`, `policy` and `model` are imported.
"""
