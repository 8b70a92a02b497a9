"""The records that pass between packages, the settings and how they are read, and the errors.

It imports no other package of ours, and knows nothing of catalogs, archives or the network.
"""
