"""Run folders and SavedModel export."""
