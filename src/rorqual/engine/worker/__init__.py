"""One worker: the loop that leases hosts, fetches their URLs and commits what came. Start with `loop.py`.

It owns the rows of its hosts, and writes to no other. It knows features only as `Hooks`, and none by name.
"""
