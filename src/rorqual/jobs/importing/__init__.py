"""Taking in archives: those of other tools, or the collection's own after its catalog was lost."""
