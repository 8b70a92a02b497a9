"""Writing what the views hold in formats for other tools: a file or a folder for each format.

It reads through `views` and `store`, and never changes a collection. `file_names` and `safe_folder` serve the formats
that write a folder. Flags and messages for the user belong in `cli/export`.
"""
