"""The kinds of thing that invented tasks are about."""
