"""`cluster`: duplicates, and any number of sources."""
