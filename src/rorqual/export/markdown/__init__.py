"""Pages as a folder of Markdown files, which a later export keeps current."""
