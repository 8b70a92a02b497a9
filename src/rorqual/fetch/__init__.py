"""The network: names in, exchanges out."""
