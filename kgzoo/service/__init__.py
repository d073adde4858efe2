"""A store as a web service: the Reconciliation Service API, and a plain endpoint for a record."""
