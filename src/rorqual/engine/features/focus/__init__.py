"""The focus feature."""
