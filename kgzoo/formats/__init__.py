"""Every reader and writer, on one table reader."""
