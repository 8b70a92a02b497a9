"""The render feature."""
