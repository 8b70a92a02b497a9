"""What a collection keeps on disk: settings, catalog and archive."""
