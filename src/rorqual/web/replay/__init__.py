"""The archive as a web archive serves it: replay of captures, Memento and the CDX API."""
