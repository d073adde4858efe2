"""What speaks for and against a candidate pair."""
