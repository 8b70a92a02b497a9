"""The forms feature."""
