"""FTP, gopher, NNTP and the user's own fetchers. Each download runs on a thread, and ends as an exchange.

A protocol is a `download.Connection` that is listed in `runner.py`. It connects only through its `Download`, which
applies the address guard and the limits. What its answers mean is for `read.protocols` to say.
"""
