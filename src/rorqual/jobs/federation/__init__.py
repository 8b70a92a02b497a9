"""Taking in what other collections have gathered."""
