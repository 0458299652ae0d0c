"""Scoring graphs against references, and comparing methods on them."""
