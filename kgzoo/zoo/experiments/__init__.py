"""Many runs at once: plans, presets, their tables and their pictures."""
