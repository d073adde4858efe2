"""Words, typed values, and text as vectors."""
