"""Turning WARC, ARC and WACZ files into captures, in a pool of processes and without the network.

`archives` is the way in. A record goes through `visits` (paired with its request), `intake` (read and stored) and
`timeline` (placed in its URL's history).
"""
