"""The data feature."""
