"""What a person is shown to check the links: explanations, the sheet and the report."""
