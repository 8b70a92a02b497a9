"""From an exchange to a capture."""
