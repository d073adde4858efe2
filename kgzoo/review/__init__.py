"""What a person is shown to check the links: the page, the report, the sheet and explanations."""
