"""Several collections on one server: the list of them at `/`, and each one's own application under `/c/NAME/`."""
