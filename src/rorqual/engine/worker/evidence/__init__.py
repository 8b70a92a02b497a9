"""Gathering what `policy/evidence` goes by: the worker compares suspects with pages that it has fetched before.

`engine/worker/suspects.py` picks the suspects. This is loaded only once there is one.
"""
