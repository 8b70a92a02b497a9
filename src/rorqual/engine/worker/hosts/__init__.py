"""What a worker keeps for the hosts that it owns: their queues, addresses and cookies, and whose turn is next.

Nothing here starts a request or commits, and nothing imports the rest of `worker`.
"""
