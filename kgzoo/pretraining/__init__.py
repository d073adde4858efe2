"""Training the matcher: invented tasks, cuts of real ones, and `model.fit` on both."""
