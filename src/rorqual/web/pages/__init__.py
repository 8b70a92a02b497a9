"""The pages for people. Each module has a `router`, and its templates are in web/templates."""
