"""What a person is shown to check the links: explanations and the report."""
