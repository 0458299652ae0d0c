"""Which sequences of steps are likely enough to learn from."""
