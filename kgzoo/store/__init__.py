"""The store of links or clusters: one SQLite file with the records, the evidence and every decision."""
