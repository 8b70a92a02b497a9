"""Records that pass between the rooms, the settings, and the errors."""
