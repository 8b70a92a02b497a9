"""The worker loop and its supervisor."""
