"""Several collections on one server: the list of them at `/`, and each one's own application under `/c/NAME/`.

A collection's pages do not know that they are in a workspace: `link` puts the root before their addresses.
"""
