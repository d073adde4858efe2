"""The linking store: one SQLite file with the records, the evidence and every decision."""
